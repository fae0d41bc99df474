// Package transform holds the ready-made rules. Each is an [etl.Preparer], to
// be named in an entity's list of rules:
//
//	Rules: []etl.Rule{
//		etl.Named("tidy", transform.Tidy()),
//		etl.Named("drop expired", transform.ExcludeIf("status", "expired")),
//		etl.Named("dates", transform.Parse{Field: "created", Kind: etl.KindInstant}),
//	}
//
// The rules, by what they work on:
//
//   - Fields: [Rename], [Copy], [Keep], [Drop], [Default], [Format].
//   - Values: [Tidy], [Upper], [Lower], [Split], [Replace], [Map], [MapFrom].
//   - Kinds: [Parse], [Schema].
//   - Records: [ExcludeIf], [Lookup], [Join].
//   - Files: [Attach], [SetPath], [Unique].
//
// A rule with options is a struct, and any other is a function. Wrong settings
// stop the stage before the first record. A value that a rule cannot handle
// rejects its record alone. A rule for values works on each value of a field.
//
// Words that people type, such as a status or a code, match whatever their
// letter case and padding. IDs and keys match exactly, and the error for one
// that nearly matches says so.
package transform
