package etl

import (
	"context"
	"iter"
)

// A Rule is one named step of an entity's transformation. The engine notes
// every change that it makes under its name. Make one with [Named] or [Func].
type Rule struct {
	name string
	step Preparer
}

// Named names a ready-made rule, or any other [Preparer].
func Named(name string, step Preparer) Rule { return Rule{name, step} }

// Func makes a rule of a function. See [Transformer] for its contract.
func Func(name string, f func(context.Context, *Record) error) Rule {
	return Rule{name, TransformerFunc(f)}
}

// A Transformer edits records in place.
type Transformer interface {
	// Transform is called once for each record that earlier rules kept, in the
	// order of extraction and never concurrently, though not on the caller's
	// goroutine. It returns [Exclude] to drop
	// the record on purpose. Any other error, or a panic, rejects the record,
	// and one marked [Fatal] stops the stage. It must not keep r.
	Transform(ctx context.Context, r *Record) error
}

// A Preparer sets up a rule: it checks its settings, reads its tables and
// looks at other entities.
type Preparer interface {
	// Prepare returns the Transformer for one transformation. It leaves its
	// receiver unchanged, so that a rule can run again. An error stops the stage.
	Prepare(ctx context.Context, scope Scope) (Transformer, error)
}

// A Finisher is a [Transformer] that wants to know when it has seen every
// record, usually to [Warn] of something unused. An error stops the stage.
type Finisher interface {
	Finish(ctx context.Context) error
}

// A Safeguard is a [Transformer] that is there for the odd bad record, so it
// earns no warning when it never fires.
type Safeguard interface {
	Safeguard()
}

// TransformerFunc is a [Transformer] written as a function.
// It is also a [Preparer] that needs no preparation.
type TransformerFunc func(ctx context.Context, r *Record) error

// Transform implements [Transformer].
func (f TransformerFunc) Transform(ctx context.Context, r *Record) error { return f(ctx, r) }

// Prepare implements [Preparer].
func (f TransformerFunc) Prepare(context.Context, Scope) (Transformer, error) { return f, nil }

// PreparerFunc is a [Preparer] written as a function.
type PreparerFunc func(ctx context.Context, scope Scope) (Transformer, error)

// Prepare implements [Preparer].
func (f PreparerFunc) Prepare(ctx context.Context, scope Scope) (Transformer, error) {
	return f(ctx, scope)
}

// A Scope is what a rule can see in Prepare and in Finish.
type Scope interface {
	// Entity returns the name of the rule's own entity.
	Entity() string
	// Records yields every record of an entity in the order of extraction,
	// whatever its outcome: an earlier entity as transformed, the rule's own as
	// the rules before it leave it, and a later one as extracted. In Prepare, the
	// rule's own entity costs a further pass over it. In Finish it does not, and
	// is as all the rules left it.
	// The results belong to the caller.
	Records(ctx context.Context, entity string) iter.Seq2[*Result, error]
}

// A Result is a record together with what became of it.
type Result struct {
	*Record
	Outcome Outcome
	// Rule and Reason say what excluded or rejected the record, and why.
	Rule, Reason string
	// Receipt is set if a sink has loaded the record, in [Rows.Loaded] only.
	Receipt *Receipt

	changes string // as stored
	rules   []RuleEffect
}
