package etl

import (
	"fmt"
	"time"
)

const (
	// downAfter is how many records in a row must use up their attempts, and
	// brokenAfter how many must fail alike, before a stage gives up.
	downAfter   = 10
	brokenAfter = 100
)

// A breaker notices when failures show that nothing works. It counts only
// records that have not failed before, and during whose attempts nothing
// succeeded, so that bad records alone never stop a load for good.
type breaker struct {
	lastSuccess time.Time
	down, alike int
	lastError   string
	// known is the last error of a record that failed before. The operator has
	// seen it and goes on, so it does not count for other records either.
	known string
}

func (b *breaker) observe(p *parcel) error {
	for i, o := range p.outcomes {
		switch {
		case o.succeeded():
			*b = breaker{lastSuccess: time.Now(), known: b.known}
		case p.tasks[i].failedBefore:
			b.known = o.Error
		case o.Stopped || p.began.Before(b.lastSuccess):
		case o.Class == classSpent:
			if b.down, b.lastError = b.down+1, o.Error; o.Error == errInDoubt.Error() && len(o.Retries) > 0 {
				b.lastError = o.Retries[0]
			}
		case o.Error == errInDoubt.Error(): // of an earlier run, so the target was not asked
		case o.Error == b.known:
		case o.Error == b.lastError:
			b.alike++
		default:
			b.alike, b.lastError = 1, o.Error
		}
	}
	if b.down < downAfter && b.alike < brokenAfter {
		return nil
	}
	return fmt.Errorf("stopped, as the target or the source seems to be down: %d records in a row failed, the last with: %s; "+
		"if those records alone are at fault, repeat the command to go past them",
		max(b.down, b.alike), b.lastError)
}
