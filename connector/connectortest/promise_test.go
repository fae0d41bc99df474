package connectortest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A recorder takes a suite's failures in place of the test.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

var brokenPromise = regexp.MustCompile(`(?s)breaks the promise "([^"]+)": .+\nTo mend it: .`)

// wantBroken runs a suite, which must report the promise as broken or, if that
// is empty, report nothing.
func wantBroken(t *testing.T, promise string, suite func(testing.TB)) {
	t.Helper()
	r := &recorder{TB: t}
	suite(r)
	found := slices.ContainsFunc(r.failures, func(failure string) bool {
		match := brokenPromise.FindStringSubmatch(failure)
		return match != nil && match[1] == promise
	})
	if !found && (promise != "" || len(r.failures) > 0) {
		t.Errorf("want %q broken, but the suite reports:\n%s", promise, strings.Join(r.failures, "\n"))
	}
}
