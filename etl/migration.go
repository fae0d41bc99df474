package etl

// A Migration describes everything to move. Building one does no I/O.
type Migration struct {
	// Name identifies the migration in its work folder and its report.
	Name string
	// Entities run in order, so each can refer to those before it.
	Entities []Entity
}

// An Entity is one kind of thing to migrate, such as folders, tags or assets.
//
// Without a sink, its records count as loaded once its exports are published.
// With neither, it is a reference table for the rules of other entities.
type Entity struct {
	// Name is unique in the migration. Receipts are kept under it.
	Name string
	// Source yields the legacy records.
	Source Source
	// Rules run on each record, in order.
	Rules []Rule
	// Sink writes each planned record to the target. It may be nil.
	Sink Sink
	// Exports are whole files, made from the loaded records.
	Exports []Exporter
}
