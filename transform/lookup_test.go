package transform_test

import (
	"context"
	"errors"
	"testing"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

// byFate excludes or rejects a record as its field "fate" says.
var byFate = etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
	switch {
	case !r.Has("fate"):
		return nil
	case r.Get("fate") == "exclude":
		return etl.Exclude("not wanted")
	}
	return errors.New("broken")
})

func owners() etl.Entity {
	return entity("owners", []*etl.Record{
		record("007", "code=A", "name=Acme"), record("8", "code=B", "name=Bolt"), record("9", "code=B", "name=Brig"),
		record("10", "code=A", "name=Acme"), record("Café", "name=Café"), record("gone", "fate=exclude"), record("bad", "fate=reject"),
	}, byFate)
}

func TestLookupMatchesExactlyAndSuggests(t *testing.T) {
	t.Parallel()
	transformed(t, owners(), entity("e", rows(
		"o=007", "o=9;;o=8", "o=", "o=7", "o=CAFÉ\u00a0", "o=Cafe\u0301", "o=1.23457E+15", "o=gone", "o=bad",
	), transform.Lookup{From: "owners", Key: "o", Take: []string{"name"}})).expect(t, "e",
		"o=007 name=Acme",
		"o=[9 8] name=[Brig Bolt]",
		"o= name=[]",
		`rejected: o: "7" is not in owners; did you mean "007"?`,
		`rejected: o: "CAFÉ\u00a0" is not in owners; did you mean "Café"?`,
		"rejected: o: \"Cafe\u0301\""+` is not in owners; did you mean "Caf\u00e9", which has another Unicode form than "Cafe\u0301"?`,
		`rejected: o: "1.23457E+15" is not in owners; a spreadsheet seems to have rounded it, so export the column again as text`,
		`rejected: o: "gone" is excluded in owners: not wanted`,
		`rejected: o: "bad" is rejected in owners: broken`,
	)
}

func TestLookupRefusesRecordsThatDisagree(t *testing.T) {
	t.Parallel()
	transformed(t, owners(), entity("e", rows("o=A", "o=B"),
		transform.Lookup{From: "owners", Key: "o", On: "code", Take: []string{"name"}, Into: []string{"o"}},
	)).expect(t, "e", "o=Acme", `rejected: o: "B" names 2 records of owners, which disagree; keep one, or use Join`)
}

func TestLookupOfAMissingKey(t *testing.T) {
	t.Parallel()
	const broken = `rejected: o: "bad" is rejected in owners: broken`
	for missing, want := range map[transform.Missing][]string{
		transform.Ignore:  {"o=x name=[]", "o= name=[]", "o=gone name=[]", broken},
		transform.Exclude: {"excluded: its o is not in owners", "excluded: its o is not in owners", `excluded: o: "gone" is excluded in owners: not wanted`, broken},
	} {
		transformed(t, owners(), entity("e", rows("o=x", "o=", "o=gone", "o=bad"),
			transform.Lookup{From: "owners", Key: "o", Take: []string{"name"}, Missing: missing},
		)).expect(t, "e", want...)
	}
}

func TestAnIgnoredKeyThatNearlyMatchesGetsAWarning(t *testing.T) {
	t.Parallel()
	transformed(t, owners(), entity("e", rows("o=7", "o=x"),
		transform.Lookup{From: "owners", Key: "o", Take: []string{"name"}, Missing: transform.Ignore},
	)).expectWarning(t, `did you mean "007"?`)
}

func TestMapFromAnEntity(t *testing.T) {
	t.Parallel()
	run := func(column string, table ...*etl.Record) outcome {
		return transformed(t, entity("types", table, byFate), entity("e", rows("a= i", "a=S"), transform.MapFrom("a", "types", column).Else("Other")))
	}
	item := record("I", "label=Item ")
	run("label", item, record("S", "label=Service", "fate=exclude")).expect(t, "e", "a=Item", "a=Other")
	run("label", item, record("S", "label=Service", "fate=reject")).expectStop(t, `"S" is rejected in types: broken`)
	run("lable", item).expectStop(t, `no record of types has the field "lable"; they have "label"`)
}

func TestAMappingAndItsFilesCheckEachOther(t *testing.T) {
	t.Parallel()
	o := transformed(t,
		entity("mapping", []*etl.Record{record("a.pdf", "to=new/a.pdf"), record(`x\b.pdf`, "to=b.pdf")}, transform.Lookup{From: "files"}),
		entity("files", []*etl.Record{record("a.pdf"), record("x/b.pdf")},
			transform.Lookup{From: "mapping", Take: []string{"to"}, Missing: transform.Exclude}, transform.SetPath("{to...}")),
	)
	o.expect(t, "mapping", "to=new/a.pdf", `rejected: ID: "x\\b.pdf" is not in files; did you mean "x/b.pdf"?`)
	o.expect(t, "files", "/new/a.pdf to=new/a.pdf", "excluded: its ID is not in mapping")
}

func TestJoinGathersListsThatLineUp(t *testing.T) {
	t.Parallel()
	o := transformed(t,
		entity("words", []*etl.Record{
			record("1", "of=a", "word=sky"), record("2", "of=a", "word=mer", "lang=fr"), record("3", "of=a", "fate=exclude"),
			record("4", "of=c", "fate=reject"), record("5", "of=d", "word=spared"), record("6", "of=z", "word=stray"),
		}, byFate),
		entity("e", rows("n=1", "n=2", "n=3", "fate=exclude"), byFate, transform.Join{From: "words", On: "of", Take: []string{"word", "lang"}}),
	)
	o.expect(t, "e", "n=1 word=[sky mer] lang=[ fr]", "n=2 word=[] lang=[]", `rejected: ID: "c" is rejected in words: broken`, "excluded: not wanted")
	o.expectWarning(t, `no record names 1 of the records in words, such as "z"`)
}
