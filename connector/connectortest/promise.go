package connectortest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/flow"
)

// patience is how long one promise may take before it counts as hanging.
const patience = 2 * time.Minute

// A promise is one part of a contract.
type promise struct {
	name  string
	check func(ctx context.Context) error
	mend  string
}

// hold reports each promise that is broken. The first is the ground for the
// others, which are not tried without it.
func hold(t testing.TB, subject any, promises []promise, except []string) {
	t.Helper()
	for _, name := range except {
		if !slices.ContainsFunc(promises, func(p promise) bool { return p.name == name }) {
			t.Errorf("connectortest: no promise is named %q", name)
		}
	}
	for i, p := range promises {
		if slices.Contains(except, p.name) {
			t.Logf("%T is excused from the promise %q", subject, p.name)
		} else if err := p.try(t.Context()); err != nil {
			t.Errorf("%T breaks the promise %q: %v\nTo mend it: %s", subject, p.name, err, p.mend)
			if i == 0 {
				return
			}
		}
	}
}

func (p promise) try(ctx context.Context) error {
	ctx, cancel := context.WithCancel(flow.With(ctx, flow.New(flow.Settings{Backoff: time.Millisecond})))
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- unpanic(func() error { return p.check(ctx) }) }()
	select {
	case err := <-result:
		return err
	case <-time.After(patience):
		return fmt.Errorf("a call still hangs after %v", patience)
	}
}

func unpanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}

func cancelled(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

// errInjected is the failure that a suite causes on purpose.
var errInjected = errors.New("connectortest: a failure on purpose")

var secretParameter = regexp.MustCompile(`(?i)(password|secret|token|signature|\bsig|(api|account|access)[_-]?key)=`)

func locationPromise(place interface{ Location() string }) promise {
	return promise{"location", func(context.Context) error {
		location := place.Location()
		u, err := url.Parse(location)
		hasPassword := false
		if err == nil {
			_, hasPassword = u.User.Password()
		}
		switch {
		case location == "":
			return errors.New("the location is empty")
		case hasPassword || secretParameter.MatchString(location):
			return errors.New("the location holds a password, a token or a signature")
		case place.Location() != location:
			return errors.New("the location differs from call to call")
		}
		return nil
	}, "Location is stored in the work folder as the place's identity. Build it from the scheme, host and path alone."}
}
