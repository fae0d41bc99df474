package temporal_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/temporal"
	"github.com/waybill/waybill/internal/testserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t *testing.T, address string, codecs ...converter.PayloadCodec) client.Client {
	c, err := client.Dial(client.Options{
		HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		DataConverter: converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), codecs...),
	})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// run runs an entity through a fleet of one worker, and wants it complete.
func run(t *testing.T, c client.Client, e etl.Entity) *etl.Work {
	m := &etl.Migration{Name: "test", Entities: []etl.Entity{e}}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		if err := (temporal.Worker{Client: c, TaskQueue: t.Name(), Log: t.Output()}).Serve(t.Context(), m, etl.Options{}); err != nil {
			t.Error(err)
		}
	})
	fleet := &temporal.Fleet{Client: c, TaskQueue: t.Name(), Log: t.Output()}
	defer fleet.Close()
	w, err := etl.Open(t.TempDir(), m, etl.Options{Fleet: fleet})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	must(t, w.Run(t.Context(), etl.RunOptions{}))
	must(t, w.Verify(t.Context(), etl.VerifyOptions{Deep: true}))
	status, err := w.Status(t.Context())
	if must(t, err); !status.Complete {
		t.Fatalf("not complete: %s", status.Why)
	}
	return w
}

// histories calls see with every event and every payload that Temporal holds.
func histories(t *testing.T, c client.Client, see func(text []byte)) {
	list, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{})
	must(t, err)
	for _, info := range list.GetExecutions() {
		run := info.GetExecution()
		for events := c.GetWorkflowHistory(t.Context(), run.GetWorkflowId(), run.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			must(t, err)
			see([]byte(event.String()))
			must(t, proxy.VisitPayloads(t.Context(), event, proxy.VisitPayloadsOptions{
				Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*common.Payload) ([]*common.Payload, error) {
					for _, p := range payloads {
						var m struct {
							Data    []byte
							Payload struct{ Data []byte }
						}
						_ = json.Unmarshal(p.GetData(), &m) // what a codec has encoded is no JSON
						see(append(m.Data, m.Payload.Data...))
					}
					return payloads, nil
				},
			}))
		}
	}
}

// echo is a sink whose receipt is as large as its record.
type echo struct{}

func (echo) Location() string { return "echo" }

func (echo) Write(_ context.Context, item *etl.Item) (etl.Receipt, error) {
	return etl.Receipt{ID: item.ID, Version: item.Get("text")}, nil
}

func (echo) Verify(_ context.Context, item *etl.Item) error {
	if item.Previous.Version != item.Get("text") {
		return etl.ErrChanged
	}
	return nil
}

func TestFleet(t *testing.T) {
	address := testserver.Temporal(t)

	t.Run("histories hold neither file bytes nor credentials", func(t *testing.T) {
		server := testserver.FakeS3(t)
		testserver.Setenv(t, server.Env())
		target, err := s3store.Open("s3://" + server.Bucket(t) + "?endpoint=" + server.Endpoint)
		must(t, err)
		const content = "the words of the contract"
		copyOf := func(name string) etl.Entity {
			source := connector.FS("source", fstest.MapFS{name: {Data: []byte(content)}})
			return etl.Entity{Name: "files", Source: connector.Files{Store: source}, Sink: connector.Sink{Store: target}}
		}
		plain := dial(t, address)
		t.Run("plain", func(t *testing.T) { run(t, plain, copyOf("in-plain-sight.txt")) })
		t.Run("codec", func(t *testing.T) {
			run(t, dial(t, address, converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true})), copyOf("behind-the-codec.txt"))
		})
		var all []byte
		histories(t, plain, func(text []byte) { all = append(all, text...) })
		for text, want := range map[string]bool{
			"in-plain-sight.txt": true, "binary/zlib": true, "behind-the-codec.txt": false, server.AccessKey: false, server.SecretKey: false,
			content: false, base64.StdEncoding.EncodeToString([]byte(content))[:20]: false,
		} {
			if bytes.Contains(all, []byte(text)) != want {
				t.Errorf("%q is in the histories: %v", text, !want)
			}
		}
	})

	t.Run("large metadata goes there and back", func(t *testing.T) {
		noise := make([]byte, 5<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		texts := []string{"small", base64.StdEncoding.EncodeToString(noise), "small too"}
		source := etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) (err error) {
			for i, text := range texts {
				err = errors.Join(err, emit(etl.Row(strconv.Itoa(i), []string{"text"}, []string{text})))
			}
			return err
		})
		var got []string
		for r, err := range run(t, dial(t, address), etl.Entity{Name: "notes", Source: source, Sink: echo{}}).Loaded(t.Context(), "notes") {
			must(t, err)
			got = append(got, r.Receipt.Version)
		}
		if strings.Join(got, "|") != strings.Join(texts, "|") {
			t.Errorf("the %d receipts are not the records' texts", len(got))
		}
	})

	t.Run("an unknown batch does not exist", func(t *testing.T) {
		fleet := &temporal.Fleet{Client: dial(t, address), Log: io.Discard}
		defer fleet.Close()
		if _, err := fleet.Collect(t.Context(), etl.Batch{ID: "unknown"}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Collect returns %v", err)
		}
	})
}
