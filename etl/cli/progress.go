package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

const (
	// barDelay spares a quick step the flicker and the cost of a bar.
	barDelay = 200 * time.Millisecond
	// lineEvery is the time between plain lines of progress.
	lineEvery = 10 * time.Second
)

// A display is standard error, and shows progress. Each step leaves one line. While it runs, it has a
// bar on a terminal, and a plain line now and then elsewhere.
type display struct {
	log      *printer
	terminal bool

	mu               sync.Mutex
	started, printed time.Time // started is zero between steps
	bars             *mpb.Progress
	bar              *mpb.Bar
	figures          atomic.Value // the text beside the bar
}

func newDisplay(stderr io.Writer) *display {
	file, ok := stderr.(*os.File)
	return &display{log: &printer{w: stderr}, terminal: ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (d *display) show(p etl.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	if d.started.IsZero() {
		d.started, d.printed = now, now
	}
	elapsed, step := now.Sub(d.started), fmt.Sprintf("%-9s %s:", p.Stage, p.Entity)
	switch {
	case p.Finished:
		d.removeBar()
		d.started = time.Time{}
		d.log.line("%s %s in %s", step, figures(p), human.Duration(elapsed))
	case d.terminal && elapsed >= barDelay:
		d.figures.Store(figures(p) + outlook(p, elapsed))
		if d.bar == nil {
			d.addBar(step, p.Total)
		}
		d.bar.SetCurrent(min(p.Done, max(p.Total-1, 0))) // a full bar would end itself
	case !d.terminal && now.Sub(d.printed) >= lineEvery:
		d.printed = now
		d.log.line("%s %s%s", step, figures(p), outlook(p, elapsed))
	}
}

func (d *display) addBar(step string, total int64) {
	var style mpb.BarFillerBuilder = mpb.BarStyle()
	width := 24
	if total == 0 {
		style, width = mpb.SpinnerStyle(), 3
	}
	d.bars = mpb.New(mpb.WithOutput(d.log.w))
	d.bar = d.bars.New(total, style, mpb.BarWidth(width),
		mpb.PrependDecorators(decor.Name(human.Harmless(step))),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return fmt.Sprint(d.figures.Load()) })))
}

func (d *display) removeBar() {
	if d.bar != nil {
		d.bar.Abort(true)
		d.bars.Wait()
		d.bar = nil
	}
}

// aside lets write print while a step runs, without the bar drawing over it.
func (d *display) aside(write func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.removeBar()
	write()
}

// end sets the lines of progress apart from what follows.
func (d *display) end() {
	d.aside(func() {
		if !d.printed.IsZero() {
			d.log.line("")
		}
	})
}

// Write prints whole lines between those of progress.
func (d *display) Write(lines []byte) (int, error) {
	d.aside(func() {
		for line := range strings.Lines(string(lines)) {
			d.log.line("%s", strings.TrimSuffix(line, "\n"))
		}
	})
	return len(lines), nil
}

func figures(p etl.Progress) string {
	text := human.Count(p.Done, "record")
	if p.Done < p.Total {
		text = human.Number(p.Done) + " of " + human.Number(p.Total)
	}
	if p.Failed > 0 && (p.Stage == "extract" || p.Stage == "transform") {
		text += ", " + human.Number(p.Failed) + " rejected"
	} else if p.Failed > 0 {
		text += ", " + human.Number(p.Failed) + " failed"
	}
	if p.Bytes > 0 {
		text += ", " + human.Bytes(p.Bytes)
	}
	return text
}

// outlook tells the rate of bytes and the time left, as far as they are known.
func outlook(p etl.Progress, elapsed time.Duration) (text string) {
	if p.Bytes > 0 {
		text = " at " + human.Bytes(int64(float64(p.Bytes)/elapsed.Seconds())) + "/s"
	}
	if 0 < p.Done && p.Done < p.Total {
		left := time.Duration(float64(elapsed) * float64(p.Total-p.Done) / float64(p.Done))
		text += ", " + max(left.Round(time.Second), time.Second).String() + " left"
	}
	return text
}
