package race

import (
	"fmt"
	"strings"
	"time"
)

// Table returns results as a Markdown table. The first is the one that the
// others are compared with. If the job has items, such as files, there is a
// rate of them; and if extra names the runners' extra work, its share.
func Table(results []Result, items int, extra string) string {
	var b strings.Builder
	row := func(name, median, span, rate, ratio, cpu, peak, share string) {
		cells := []string{name, median, span}
		if items > 0 {
			cells = append(cells, rate)
		}
		if len(results) > 1 {
			cells = append(cells, ratio)
		}
		if cells = append(cells, cpu, peak); extra != "" {
			cells = append(cells, share)
		}
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | "))
	}
	row("Program", "Median", "Range", "Per second", "Times as long", "CPU", "Peak memory", extra+" adds")
	row("---", "--:", "--:", "--:", "--:", "--:", "--:", "--:")
	for i, r := range results {
		var ratio, cpu, peak, share string
		if i > 0 {
			ratio = fmt.Sprintf("%.2fx", r.Time.Seconds()/results[0].Time.Seconds())
		}
		if r.CPU > 0 {
			cpu = Seconds(r.CPU)
		}
		if r.Peak > 0 {
			peak = fmt.Sprintf("%.0f MB", float64(r.Peak)/1e6)
		}
		if r.Extra > 0 {
			share = fmt.Sprintf("%.0f%%", 100*r.Extra.Seconds()/r.Time.Seconds())
		}
		span := fmt.Sprintf("%.2f to %.2f", r.Fastest.Seconds(), r.Slowest.Seconds())
		row(r.Name, Seconds(r.Time), span, fmt.Sprintf("%.0f", float64(items)/r.Time.Seconds()), ratio, cpu, peak, share)
	}
	return b.String()
}

// Seconds spells a time as the table does.
func Seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
