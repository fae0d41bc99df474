package etltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/etl"
)

// Run extracts, transforms, loads and verifies a migration, and fails the test
// unless it is then complete, or short of that only because a sink cannot
// verify. The work stays open until the test ends.
func Run(t testing.TB, m *etl.Migration) *etl.Work {
	t.Helper()
	w := Open(t, m)
	if err := w.Run(t.Context(), etl.RunOptions{}); err != nil {
		t.Fatal(err)
	}
	status, err := w.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if unverifiable := status.Verdict == "loaded, unverified" && status.Next == ""; !status.Complete && !unverifiable {
		t.Errorf("the migration is not complete: %s\n%s", status.Why, Balance(t, w))
	}
	return w
}

// Open opens a migration in a temporary work folder until the test ends, for a
// test that runs the stages itself or expects problems. Retries do not pause.
func Open(t testing.TB, m *etl.Migration) *etl.Work {
	t.Helper()
	w, err := etl.Open(t.TempDir(), m, impatient())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

// Balance spells each entity's counts and problems, for [Golden] or a message.
func Balance(t testing.TB, w *etl.Work) string {
	t.Helper()
	status, err := w.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, e := range status.Entities {
		fmt.Fprintf(&b, "%s: %d extracted, %d excluded, %d rejected, %d loaded, %d failed, %d pending, %d orphaned\n",
			e.Name, e.Extracted, e.Excluded, e.Rejected, e.Loaded, e.Failed, e.Pending, e.Orphaned)
		for problem, err := range w.Problems(t.Context(), e.Name) {
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&b, "  %s: %s\n", problem.ID, problem.Reason)
		}
	}
	return b.String()
}
