package etl

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
)

// maxWarnings is how many warnings one source or rule can leave.
const maxWarnings = 100

// An Input is a file that a source or a rule read to its end.
type Input struct {
	Store  string `json:"store"`
	Key    string `json:"key"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// notes gather what a source or a rule leaves for the record.
type notes struct {
	mu       sync.Mutex
	warnings []string
	dropped  int
	inputs   []Input
}

type notesKey struct{}

func withNotes(ctx context.Context) (context.Context, *notes) {
	n := new(notes)
	return context.WithValue(ctx, notesKey{}, n), n
}

// Warn records something that deserves a look but harms no record, such as a
// mapping row that matched nothing. It is for sources and rules, with the
// context that they were given. The warning is kept in the dataset, and shown
// by status and the report. Outside a stage, it goes to [log/slog].
func Warn(ctx context.Context, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	n, ok := ctx.Value(notesKey{}).(*notes)
	if !ok {
		slog.WarnContext(ctx, text)
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case slices.Contains(n.warnings, text):
	case len(n.warnings) == maxWarnings:
		n.dropped++
	default:
		n.warnings = append(n.warnings, text)
	}
}

// maxInputs bounds the list for a source that reads a file for each record.
const maxInputs = 1000

func noteInput(ctx context.Context, in Input) {
	n, ok := ctx.Value(notesKey{}).(*notes)
	if !ok {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.inputs) < maxInputs && !slices.Contains(n.inputs, in) {
		n.inputs = append(n.inputs, in)
	}
}

// allWarnings returns the warnings, each after prefix.
func (n *notes) allWarnings(prefix string) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var all []string
	for _, w := range n.warnings {
		all = append(all, prefix+w)
	}
	if n.dropped > 0 {
		all = append(all, fmt.Sprintf("%sand %d more warnings", prefix, n.dropped))
	}
	return all
}
