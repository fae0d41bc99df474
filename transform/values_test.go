package transform_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

// rows makes records with the IDs a, b, c from fields divided by ";;". See [record].
func rows(lines ...string) []*etl.Record {
	var records []*etl.Record
	for i, line := range lines {
		records = append(records, record(string(rune('a'+i)), strings.Split(line, ";;")...))
	}
	return records
}

func TestRulesChangeRecords(t *testing.T) {
	t.Parallel()
	kinds := map[string]string{"I": "Item", "S": "Service"}
	for name, tt := range map[string]struct {
		rule  etl.Preparer
		cases [][2]string // before and after
	}{
		"Tidy trims and composes every value": {transform.Tidy(), [][2]string{
			{"a= Cafe\u0301\u00a0;;b=x\n;;b=\ufeffy", "a=Café b=[x y]"}, {"a=in  side", "a=in  side"},
		}},
		"Tidy leaves other fields": {transform.Tidy("A"), [][2]string{{"a= x;;b= y", "a=x b= y"}}},
		"Rename keeps the place":   {transform.Rename("a", "x", "B", "y"), [][2]string{{"a=1;;b=2;;c=3", "x=1 y=2 c=3"}, {"c=3", "c=3"}}},
		"Copy feeds several":       {transform.Copy("a", "b", "c"), [][2]string{{"a=1;;a=2;;b=old", "a=[1 2] b=[1 2] c=[1 2]"}, {"b=old", "b=old"}}},
		"Keep ignores case":        {transform.Keep("a", "c"), [][2]string{{"A=1;;b=2;;B=2;;c=3", "A=1 c=3"}}},
		"Drop":                     {transform.Drop("b"), [][2]string{{"a=1;;B=2", "a=1"}, {"a=1", "a=1"}}},
		"Default fills what is empty": {transform.Default("a", "ea"), [][2]string{
			{"a=", "a=ea"}, {"a= ", "a=ea"}, {"a", "a=ea"}, {"b=1", "b=1 a=ea"}, {"a=kg", "a=kg"},
		}},
		"Upper": {transform.Upper("a"), [][2]string{{"a=bolt;;a=Straße", "a=[BOLT STRASSE]"}}},
		"Lower": {transform.Lower("a"), [][2]string{{"a=BOLT;;a=ΟΔΟΣ", "a=[bolt οδος]"}}},
		"Split trims and drops empty parts": {transform.Split("a", "|"), [][2]string{
			{"a=x| y||;;a=z", "a=[x y z]"}, {"a=", "a=[]"}, {"b=1", "b=1"},
		}},
		"Replace": {transform.Replace("a", `(?P<n>\d+)`, "$$${n}"), [][2]string{{"a=1 or 22", "a=$1 or $22"}}},
		"Format":  {transform.Format("c", "{{{.ID}}}: {a}/{B}"), [][2]string{{"a=x;;a=y;;b={z}", "a=[x y] b={z} c={a}: x|y/{z}"}}},
		"Map ignores case and padding, and rejects the rest": {transform.Map("a", kinds), [][2]string{
			{"a= i;;a=S", "a=[Item Service]"}, {"a=", "a="}, {"b=1", "b=1"},
			{"a=X", `rejected: a: "X" is not in the table ("I", "S"); add it, or give a fallback with Else`},
		}},
		"Map falls back": {transform.Map("a", kinds).Else("Other"), [][2]string{{"a=X", "a=Other"}, {"a=", "a=Other"}, {"a", "a=Other"}}},
		"Map does not guess between keys": {transform.Map("a", map[string]string{"Mb": "bit", "MB": "byte"}).Else("?"), [][2]string{
			{"a=Mb", "a=bit"}, {"a=MB ", "a=byte"}, {"a=mb", `rejected: a: "mb" could be any of "MB", "Mb"; spell it as one of them`},
		}},
		"ExcludeIf ignores case and padding": {transform.ExcludeIf("a", "expired", ""), [][2]string{
			{"a=Expired ", `excluded: a is "expired"`}, {"a=x;;a=expired", `excluded: a is "expired"`}, {"a= ", `excluded: a is ""`},
			{"a=unexpired", "a=unexpired"}, {"a=x;;a=", "a=[x ]"},
		}},
		"Parse drops empty values": {transform.Parse{Field: "a", Kind: etl.KindInteger}, [][2]string{
			{"a=1;;a=;;a=02", "a=[1 2]"}, {"a=", "a=[]"}, {"a=x", `rejected: a: "x" is not a number`},
		}},
		"SetPath keeps a slash in its name": {transform.SetPath("/{a}/{.ID}.xml"), [][2]string{
			{"a=Q1/Q2", `/Q1\/Q2/a.xml a=Q1/Q2`},
			{"a=", `rejected: /{a}/{.ID}.xml gives the path "/b.xml", in which "" cannot be a name`},
			{"a=x;;a=y", "rejected: a: has 2 values, and a path takes one"},
		}},
		"SetPath splits on request": {transform.SetPath("new-{a...}"), [][2]string{
			{"a=x/y.pdf", "/new-x/y.pdf a=x/y.pdf"},
			{"a=x/../y", `rejected: new-{a...} gives the path "new-x/../y", in which ".." cannot be a name`},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var before, after []string
			for _, c := range tt.cases {
				before, after = append(before, c[0]), append(after, c[1])
			}
			transformed(t, entity("e", rows(before...), tt.rule)).expect(t, "e", after...)
		})
	}
}

func TestPatternsKnowPathAndContent(t *testing.T) {
	t.Parallel()
	r := record("7")
	r.Path = etl.Path{"a/b", "c"}
	transformed(t, entity("e", []*etl.Record{r, record("docs/x.tar.gz")},
		transform.Attach{Store: store}, transform.Format("n", "{.Name} {.Ext}"), transform.Format("p", "{.Path}"), transform.SetPath("old/x{.Path}"),
	)).expect(t, "e", `/old/xa\/b/c <7> n=7  p=a/b/c`, "/old/x <docs/x.tar.gz> n=x.tar.gz .gz p=")
}

func TestAPointNeedsProof(t *testing.T) {
	t.Parallel()
	run := func(mark rune, values ...string) outcome {
		return transformed(t, entity("e", rows(values...), transform.Parse{Field: "a", Kind: etl.KindDecimal, Decimal: mark}))
	}
	run(0, "a=1.234", "a=9.5").expect(t, "e", "a=decimal(1.234)", "a=decimal(9.5)")
	run('.', "a=1.234").expect(t, "e", "a=decimal(1.234)")
	const doubt = `rejected: a: "1.234" could have a decimal mark or a thousands mark, and the field's other values do not settle it; set Decimal to '.' or ','`
	run(0, "a=1.234", "a=12").expect(t, "e", doubt, "a=decimal(12)")
	run(0, "a=1.234", "a=9.5", "a=12,50").expect(t, "e", doubt, "a=decimal(9.5)", "a=decimal(12.50)")
}

func TestParseTrustsATypedNumber(t *testing.T) {
	t.Parallel()
	price, _ := etl.Decimal("12.000")
	r := record("a")
	r.Set("a", price)
	transformed(t, entity("e", []*etl.Record{r}, transform.Parse{Field: "a", Kind: etl.KindInteger, Decimal: ','})).expect(t, "e", "a=integer(12)")
}

func TestAMisspelledFieldGetsAWarning(t *testing.T) {
	t.Parallel()
	for _, rule := range []etl.Preparer{
		transform.Tidy("a", "titel"), transform.Keep("a", "titel"), transform.Drop("a", "titel"), transform.Rename("a", "b", "titel", "c"),
		transform.Map("titel", map[string]string{"x": "y"}).Else("z"), transform.Format("b", "{titel}"),
		transform.Schema{Fields: []transform.Field{{Name: "titel"}}},
	} {
		transformed(t, entity("e", rows("a= 1;;title=x"), rule)).expectWarning(t, "titel")
	}
}

func TestCleanRecordsEarnASafeguardNoWarning(t *testing.T) {
	t.Parallel()
	o := transformed(t, entity("e", []*etl.Record{at("1", "a")}), entity("f", rows("a=1"),
		transform.Tidy(), transform.Keep("a"), transform.Default("a", "x"), transform.Lookup{From: "e", Key: "a"},
		transform.Schema{Fields: []transform.Field{{Name: "a"}}}, transform.SetPath("{a}"), transform.Unique{},
	))
	if o.err != nil || len(o.warnings) > 0 {
		t.Error(o.err, o.warnings)
	}
}

func TestRulesShowWhichFieldFeedsWhich(t *testing.T) {
	t.Parallel()
	type feeds = map[string][]string
	for _, tt := range []struct {
		rule etl.Preparer
		want feeds
	}{
		{transform.Tidy("a", "b"), feeds{"b": {"b"}}},
		{transform.Copy("a", "x", "y"), feeds{"x": {"a"}, "y": {"a"}}},
		{transform.Rename("a", "x", "b", "y"), feeds{"x": {"a"}, "y": {"b"}}},
		{transform.Format("x", "{a}{b}"), feeds{"x": {"a", "b"}}},
		{transform.Schema{Fields: []transform.Field{{Name: "a"}, {Name: "x", From: "b"}, {Name: "y", Default: "z"}}}, feeds{"x": {"b"}, "y": {}}},
	} {
		o := transformed(t, entity("e", rows("a=1;;b= 2"), tt.rule))
		if diff := cmp.Diff(tt.want, o.feeds); diff != "" {
			t.Error(o.err, diff)
		}
	}
}

func TestWrongSettingsStopTheStage(t *testing.T) {
	t.Parallel()
	type fields = []transform.Field
	for want, rule := range map[string]etl.Preparer{
		"in pairs":                 transform.Rename("a"),
		"Copy: a field's name":     transform.Copy("a"),
		"Keep: a field's name":     transform.Keep(),
		"separator is empty":       transform.Split("a", ""),
		"missing closing )":        transform.Replace("a", "(", ""),
		`no group "1x"`:            transform.Replace("a", "(a)", "$1x"),
		"no value is given":        transform.ExcludeIf("a"),
		"table is empty":           transform.Map("a", nil),
		"write {name}":             transform.Format("a", "{b"),
		"for SetPath only":         transform.Format("a", "{b...}"),
		"{.Id} is none of":         transform.SetPath("{.Id}"),
		"Parse: set Decimal to":    transform.Parse{Field: "a", Decimal: ';'},
		"Schema: set Decimal to":   transform.Schema{Fields: fields{{Name: "a"}}, Decimal: ';'},
		"has no year":              transform.Parse{Field: "a", Layout: "dd/mm/yyyy"},
		"either From or Store":     transform.Attach{},
		"nowhere":                  transform.Lookup{From: "nowhere"},
		"as many fields":           transform.Lookup{From: "e", Take: []string{"a"}, Into: []string{"b", "c"}},
		`has the field "b"`:        transform.Lookup{From: "e", Take: []string{"b"}},
		"On and Take":              transform.Join{From: "e"},
		"listed twice":             transform.Schema{Fields: fields{{Name: "a"}, {Name: "A"}}},
		`"x" is not a number`:      transform.Schema{Fields: fields{{Name: "a", Kind: etl.KindInteger, Default: "x"}}},
		`Default: "z" is not one`:  transform.Schema{Fields: fields{{Name: "a", Allowed: []string{"x"}, Default: "z"}}},
		"not an earlier field":     transform.Schema{Fields: fields{{Name: "a", OnlyIf: transform.Condition{Field: "b"}}, {Name: "b"}}},
		`OnlyIf: "z" is not one o`: transform.Schema{Fields: fields{{Name: "a", Allowed: []string{"x"}}, {Name: "b", OnlyIf: transform.Condition{Field: "a", Is: []string{"z"}}}}},
	} {
		transformed(t, entity("e", rows("a=1"), rule)).expectStop(t, want)
	}
}
