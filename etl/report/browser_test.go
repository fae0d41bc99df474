package report_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/waybill/waybill/etl/report"
	"github.com/waybill/waybill/internal/testserver"
)

func browser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testserver.Need(t, "chromium", "apt-get install chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // or it does not start
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func TestPageInABrowser(t *testing.T) {
	const markup = `"></td><img src=x onerror=console.error(1)><script>console.error(2)</script>`
	t.Parallel()
	ctx := browser(t)
	files, _ := write(t, library(t, markup), report.Write)
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(files.Page), "/")}).String()

	var mu sync.Mutex
	var requests, messages []string
	must(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			requests = append(requests, e.Request.URL)
		case *log.EventEntryAdded:
			messages = append(messages, e.Entry.Text)
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
			messages = append(messages, "a script ran")
		}
	}))
	must(t, chromedp.Do(ctx, chromedp.Navigate(address)))

	shown, err := chromedp.Run(ctx, chromedp.Evaluate[struct {
		Text           string
		Foreign, Bar   float64
		Links, Targets []string
	}](`({
		Text: document.body.innerText,
		Foreign: document.querySelectorAll("img, script").length,
		Bar: document.querySelector(".bar .loaded").offsetWidth / document.querySelector(".bar").offsetWidth,
		Links: [...document.links].map(a => a.getAttribute("href")),
		Targets: [...document.querySelectorAll("[id]")].map(e => "#" + e.id),
	})`))
	must(t, err)
	wantTexts(t, shown.Text, "library "+markup, "Old "+markup)
	if shown.Foreign > 0 {
		t.Error("legacy markup became elements")
	}
	if shown.Bar < 0.23 || shown.Bar > 0.27 {
		t.Errorf("one loaded record in four takes %.2f of the bar", shown.Bar)
	}
	for _, link := range shown.Links {
		if _, err := os.Stat(filepath.Join(filepath.Dir(files.Page), link)); err != nil && !slices.Contains(shown.Targets, link) {
			t.Errorf("the link %s leads nowhere", link)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, []string{address}) || len(messages) > 0 {
		t.Errorf("requests: %q\nconsole: %q", requests, messages)
	}
}
