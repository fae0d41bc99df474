package transform_test

import (
	"strconv"
	"testing"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

func TestSchemaMapsConvertsAndReportsEveryViolation(t *testing.T) {
	t.Parallel()
	schema := transform.Schema{Order: transform.DayFirst, Fields: []transform.Field{
		{Name: "number", From: "item", Required: true},
		{Name: "name", MaxLength: 4},
		{Name: "unit", Allowed: []string{"ea", "kg"}, Default: "ea"},
		{Name: "added", Kind: etl.KindDate},
		{Name: "sizes", Kind: etl.KindInteger, Multiple: true},
	}}
	transformed(t, entity("e", rows(
		"Item=007;;NAME=Größ;;unit= KG;;added=03/04/2021;;sizes=1;;sizes=02;;note=kept",
		"item=2;;name= ;;added=",
		"item= ;;name=Größe;;unit=box;;added=2021-01-01;;added=2021-01-02;;sizes=x",
	), schema)).expect(t, "e",
		"Item=007 name=Größ unit=kg added=date(2021-04-03) sizes=[1 2] note=kept number=007",
		"item=2 name=[] added=[] number=2 unit=ea sizes=[]",
		`rejected: number (from item): is required; name: has 5 characters, and at most 4 fit; unit: "box" is not one of "ea", "kg"; `+
			`added: has 2 values, and takes one; sizes: "x" is not a number`,
	)
}

func TestSchemaReadsTheRecordAsItCame(t *testing.T) {
	t.Parallel()
	transformed(t, entity("e", rows("a=007;;b=x"), transform.Schema{Fields: []transform.Field{
		{Name: "a", From: "b"}, {Name: "b", From: "a", Kind: etl.KindInteger}, {Name: "c", From: "a"},
	}})).expect(t, "e", "a=x b=integer(7) c=007")
}

func TestSchemaAllowsEqualNumbers(t *testing.T) {
	t.Parallel()
	transformed(t, entity("e", rows("vat=7,50", "vat=20.0", "vat=2"), transform.Schema{Fields: []transform.Field{
		{Name: "vat", Kind: etl.KindDecimal, Allowed: []string{"7.5", "20"}},
	}})).expect(t, "e", "vat=decimal(7.50)", "vat=decimal(20.0)", `rejected: vat: "2" is not one of "7.5", "20"`)
}

func TestSchemaConditions(t *testing.T) {
	t.Parallel()
	stocked := transform.Condition{Field: "stocked", Is: []string{"yes"}}
	transformed(t, entity("e", rows("stocked=1;;bin=4", "stocked=no", "stocked=TRUE", "stocked=no;;bin=4", "stocked=perhaps;;bin=4"),
		transform.Schema{Fields: []transform.Field{
			{Name: "stocked", Kind: etl.KindBoolean},
			{Name: "bin", Required: true, OnlyIf: stocked},
			{Name: "shelf", Default: "A", OnlyIf: transform.Condition{Field: "bin"}},
		}},
	)).expect(t, "e",
		"stocked=boolean(true) bin=4 shelf=A",
		"stocked=boolean(false) bin=[] shelf=[]",
		`rejected: bin: is required when stocked is "yes"`,
		`rejected: bin: must be empty unless stocked is "yes"`,
		`rejected: stocked: "perhaps" is not true, false, yes, no, 1 or 0; translate other words with Map`,
	)
}

func TestARequiredFieldThatNothingFeedsStopsTheStage(t *testing.T) {
	t.Parallel()
	schema := transform.Schema{Fields: []transform.Field{{Name: "name", Required: true}}}
	transformed(t, entity("e", rows("title=x", "title=y"), schema)).expectStop(t, `requires "name", which no record has (they have "title")`)
	var many []*etl.Record
	for i := range 2000 {
		many = append(many, record(strconv.Itoa(i), "title=x"))
	}
	transformed(t, entity("e", many, schema)).expectStop(t, `requires "name", which none of the first 1,000 records has`)
	transformed(t, entity("e", rows("title=x"), transform.Rename("title", "name"), schema)).expect(t, "e", "name=x")
	transformed(t, entity("e", rows("title=x", "name=y"), schema)).expect(t, "e", "rejected: name: is required", "name=y")
}

func TestSchemaNeedsProofOfAPoint(t *testing.T) {
	t.Parallel()
	transformed(t, entity("e", rows("price=1.234", "price="), transform.Schema{Fields: []transform.Field{
		{Name: "price", Kind: etl.KindDecimal, Default: "0.5"},
	}})).expect(t, "e",
		`rejected: price: "1.234" could have a decimal mark or a thousands mark, and the field's other values do not settle it; set Decimal to '.' or ','`,
		"price=decimal(0.5)")
}
