// Package sourcetest holds what the tests of the file sources share.
package sourcetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"unicode/utf8"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

// Store returns a store with one file, whose key is "f".
func Store(data string) etl.Store {
	return connector.FS("test", fstest.MapFS{"f": {Data: []byte(data)}})
}

// Trickle is [Store] with reads that give one byte each.
func Trickle(data string) etl.Store {
	return wrapped{Store(data), iotest.OneByteReader}
}

// Endless is [Store] with a file that goes on with filler for ever.
func Endless(start, filler string) etl.Store {
	block := strings.Repeat(filler, 1+4096/len(filler))
	return wrapped{Store(start), func(r io.Reader) io.Reader { return io.MultiReader(r, &repeater{block: block}) }}
}

type repeater struct{ block, rest string }

func (r *repeater) Read(p []byte) (int, error) {
	if r.rest == "" {
		r.rest = r.block
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

type wrapped struct {
	etl.Store
	wrap func(io.Reader) io.Reader
}

func (w wrapped) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	body, object, err := w.Store.Open(ctx, key, offset)
	object.Size = etl.UnknownSize
	return io.NopCloser(w.wrap(body)), object, err
}

// Read returns a line for each thing that a source yields or warns of:
//
//	2 #7 id=7 tags=[a|b]        a record from line 2 with the ID 7
//	3 #8 rejected: the reason
//	warning: the text
//	error: the text
//
// It replaces the default logger meanwhile, so tests that call it are not parallel.
func Read(ctx context.Context, source etl.Source) []string {
	var lines []string
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.MessageKey {
				lines = append(lines, "warning: "+a.Value.String())
			}
			return a
		},
	})))
	for r, err := range source.Records(ctx) {
		lines = append(lines, describe(r, err))
	}
	return lines
}

func describe(r *etl.Record, err error) string {
	outcome, ok := etl.OutcomeOf(err)
	if !ok {
		return "error: " + err.Error()
	}
	line := fmt.Sprintf("%d #%s", r.Origin.Line, r.ID)
	if err != nil {
		return fmt.Sprintf("%s %s: %v", line, outcome, err)
	}
	for f := range r.Fields() {
		if f.Len() == 1 {
			line += " " + f.Name + "=" + f.Join("")
		} else {
			line += " " + f.Name + "=[" + f.Join("|") + "]"
		}
	}
	return line
}

// Expect compares what [Read] gives with want, in which "…" stands for any text.
func Expect(t testing.TB, source etl.Source, want ...string) {
	t.Helper()
	if got := Read(t.Context(), source); !slices.EqualFunc(got, want, matches) {
		t.Errorf("got\n\t%.2000s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func matches(text, pattern string) bool {
	start, rest, open := strings.Cut(pattern, "…")
	if !open {
		return text == pattern
	}
	text, ok := strings.CutPrefix(text, start)
	for i := 0; ok && i <= len(text); i++ {
		if matches(text[i:], rest) {
			return true
		}
	}
	return false
}

// Sound checks what must hold for any input of a source that reads "f": text is
// valid, names are distinct, and an error names the file and comes last.
func Sound(t *testing.T, source etl.Source) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	ended := false
	for r, err := range source.Records(t.Context()) {
		if ended {
			t.Fatal("the source went on after an error")
		}
		if _, ok := etl.OutcomeOf(err); !ok {
			if ended = true; !strings.HasPrefix(err.Error(), "f") || etl.IsTransient(err) {
				t.Fatalf("the error does not name the file, or is transient: %v", err)
			}
			continue
		}
		seen := map[string]bool{}
		for f := range r.Fields() {
			if seen[f.Name] || !utf8.ValidString(f.Name) || !utf8.ValidString(f.Join("|")) {
				t.Fatalf("a field is repeated or not valid: %q", describe(r, nil))
			}
			seen[f.Name] = true
		}
	}
}

// Rows is how many rows [Benchmark] reads.
const Rows = 1_000_000

// Benchmark reads a file "f" that write makes, with [Rows] records. Beside the
// time, it reports the largest heap that it saw.
func Benchmark(b *testing.B, write func(w io.Writer), source func(etl.Store) etl.Source) {
	dir := b.TempDir()
	file, err := os.Create(filepath.Join(dir, "f"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	buffer := bufio.NewWriter(file)
	write(buffer)
	if err := buffer.Flush(); err != nil {
		b.Fatal(err)
	}
	runtime.GC()
	b.ReportAllocs()
	var peak uint64
	for b.Loop() {
		n := 0
		for _, err := range source(connector.Dir(dir)).Records(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
			if n++; n%10_000 == 0 {
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				peak = max(peak, stats.HeapAlloc)
			}
		}
		if n != Rows {
			b.Fatalf("read %d records", n)
		}
	}
	b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
}
