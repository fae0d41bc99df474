package race_test

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/bench/race"
)

func TestRunnersTakeTurnsAndMediansAreCompared(t *testing.T) {
	order := ""
	runner := func(name string, extra time.Duration, seconds ...time.Duration) race.Runner {
		return race.Runner{Name: name, Lap: func(lap *race.Lap) error {
			order += name
			*lap = race.Lap{Time: seconds[0] * time.Second, Extra: extra, Peak: int64(seconds[0]) * 1e6}
			seconds = seconds[1:]
			return nil
		}}
	}
	results, err := race.Run(3, io.Discard, runner("A", time.Second, 9, 1, 2), runner("B", 0, 5, 4, 6))
	if err != nil || order != "ABABAB" {
		t.Fatalf("order %s, error %v", order, err)
	}
	const want = `| Program | Median | Range | Per second | Times as long | CPU | Peak memory | verify adds |
| --- | --: | --: | --: | --: | --: | --: | --: |
| A | 2.00 s | 1.00 to 9.00 | 50 |  |  | 9 MB | 50% |
| B | 5.00 s | 4.00 to 6.00 | 20 | 2.50x |  | 6 MB |  |
`
	if got := race.Table(results, 100, "verify"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLapMeasuresItsCommand(t *testing.T) {
	const size = 100 << 20
	if os.Getenv("RACE_CHILD") != "" {
		for i, memory := 0, make([]byte, size); i < size; i += 4096 {
			memory[i] = 1
		}
		return
	}
	var lap race.Lap
	cmd := exec.Command(os.Args[0], "-test.run=^TestLapMeasuresItsCommand$")
	cmd.Env = append(os.Environ(), "RACE_CHILD=1")
	if err := lap.Run(cmd); err != nil || lap.Time <= 0 || runtime.GOOS == "linux" && lap.Peak < size {
		t.Errorf("got %+v, %v", lap, err)
	}
	if err := lap.Run(exec.Command(os.Args[0], "-no-such-flag")); err == nil {
		t.Error("a failed command gave no error")
	}
}
