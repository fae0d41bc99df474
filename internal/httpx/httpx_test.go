package httpx_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/httpx"
)

func TestStatusesHaveOneMeaning(t *testing.T) {
	for want, statuses := range map[string][]int{
		"fatal": {401, 407}, "denied": {403}, "absent": {404, 410},
		"transient": {408, 429, 500, 502, 503, 504}, "final": {301, 400, 412, 501},
	} {
		for _, status := range statuses {
			err, got := httpx.Classify(errors.New("text"), status, nil), "final"
			switch {
			case etl.IsFatal(err):
				got = "fatal"
			case etl.IsTransient(err):
				got = "transient"
			case errors.Is(err, fs.ErrNotExist):
				got = "absent"
			case errors.Is(err, fs.ErrPermission):
				got = "denied"
			}
			if got != want || err.Error() != "text" {
				t.Errorf("%d is %s with the text %q, want %s", status, got, err, want)
			}
		}
	}
}

func TestRetryAfterTakesSecondsAndDates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for value, want := range map[string]time.Duration{
			"": 0, "7": 7 * time.Second, "-1": 0, "soon": 0, date(time.Minute): time.Minute, date(-time.Minute): 0,
		} {
			if got := httpx.RetryAfter(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("Retry-After %q is %v, want %v", value, got, want)
			}
		}
	})
}

func TestASlowBodyKeepsItsCallAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dog := flow.Watch(t.Context())
		defer dog.Stop()
		body := httpx.NewBody(ctx, make([]byte, 10))
		for range 5 {
			time.Sleep(40 * time.Second)
			if _, err := body.Read(make([]byte, 1)); err != nil || ctx.Err() != nil {
				t.Fatalf("read: %v, context: %v", err, ctx.Err())
			}
		}
		body.Close()
		if rest, _ := io.ReadAll(body); len(rest) != 0 {
			t.Errorf("a closed body gave %d bytes", len(rest))
		}
	})
}
