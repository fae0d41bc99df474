// Transfer times Waybill's example programs beside rclone and s5cmd, on servers
// that it starts on 127.0.0.1, and prints a Markdown table for each job.
//
//	go run ./internal/bench/transfer [-jobs upload,sftp] [-scale 0.1] [-rounds 3]
//
// It needs versitygw, sshd, azurite-blob, rclone and s5cmd on PATH, as far as
// the chosen jobs use them. Every run's output is checked byte for byte.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/bench/race"
	"github.com/waybill/waybill/internal/testserver"
)

// A job prepares its files and servers, and returns what is to be timed.
type job struct {
	name    string
	prepare func(*bench) heat
}

type heat struct {
	title   string
	files   int           // zero if a rate of files says nothing
	runners []race.Runner // Waybill's comes first
}

var jobs = []job{
	{"upload", upload}, {"copy", mappedCopy}, {"sftp", fromSFTP}, {"large", largeFile},
	{"azure", toAzure}, {"download", download}, {"aem", aemLibrary}, {"million", millionFiles},
}

func main() {
	var names []string
	for _, j := range jobs {
		names = append(names, j.name)
	}
	var s settings
	chosen := flag.String("jobs", strings.Join(names[:4], ","), `"all", or some of `+strings.Join(names, ","))
	rounds := flag.Int("rounds", 3, "how often each program runs")
	scratch := flag.String("scratch", defaultScratch(), "the `folder` for files and servers, best in memory")
	flag.Float64Var(&s.scale, "scale", 1, "a factor for the number or size of the files")
	flag.BoolVar(&s.untuned, "untuned", false, "also run rclone with its defaults where that takes minutes")
	flag.BoolVar(&s.alone, "alone", false, "run no peers")
	flag.Parse()

	wanted := strings.Split(*chosen, ",")
	if *chosen == "all" {
		wanted = names
	}
	if slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) }) || s.scale <= 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(wanted, *rounds, *scratch, s); err != nil {
		fmt.Fprintln(os.Stderr, "transfer:", err)
		os.Exit(1)
	}
}

func defaultScratch() string {
	if _, err := os.Stat("/dev/shm"); err == nil {
		return "/dev/shm"
	}
	return os.TempDir()
}

func run(wanted []string, rounds int, scratch string, s settings) (err error) {
	// Programs and work folders lie on the usual disk, as a user's would.
	if s.disk, err = os.MkdirTemp("", "waybill-transfer"); err != nil {
		return err
	}
	defer os.RemoveAll(s.disk)
	if err := errors.Join(os.Setenv("GOTMPDIR", s.disk), os.Setenv("TMPDIR", scratch)); err != nil {
		return err
	}
	for _, j := range jobs {
		if !slices.Contains(wanted, j.name) {
			continue
		}
		err := testserver.Run(func(tb testserver.TB) error {
			h := j.prepare(newBench(tb, s))
			if s.alone {
				h.runners = h.runners[:1]
			}
			fmt.Fprintln(os.Stderr, h.title)
			results, err := race.Run(rounds, os.Stderr, h.runners...)
			if err == nil {
				fmt.Printf("### %s\n\n%s\n", h.title, race.Table(results, h.files, "Verify"))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
	}
	return nil
}
