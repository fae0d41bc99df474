package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/waybill/waybill/internal/bench/race"
)

// scaling compares one worker with four, each held to the same rate.
func (b bench) scaling(n, size int) error {
	b, check, err := b.withFiles(n, size)
	if err != nil {
		return err
	}
	results, err := race.Run(*rounds, os.Stderr,
		b.runner("Four workers", 4, n, check, "--bwlimit", "2M"),
		b.runner("One worker", 1, n, check, "--bwlimit", "2M"))
	if err != nil {
		return err
	}
	fmt.Printf("\n### %d files of %d KiB, each worker at `--bwlimit 2M`\n\n%s\nFour workers load %.2f times as fast as one. CPU and memory are the coordinator's.\n",
		n, size>>10, race.Table(results, n, ""), results[1].Time.Seconds()/results[0].Time.Seconds())
	return nil
}

// overhead compares a fleet with a local load where the files cost least.
func (b bench) overhead(n int) error {
	b, check, err := b.withFiles(n, 100)
	if err != nil {
		return err
	}
	results, err := race.Run(*rounds, os.Stderr, b.runner("Local load", 0, n, check), b.runner("Two workers", 2, n, check))
	if err == nil {
		fmt.Printf("\n### %d files of 100 bytes, without a limit\n\n%s", n, race.Table(results, n, ""))
	}
	return err
}

// withFiles writes a source folder. Its check wants the same in the target, and nothing else.
func (b bench) withFiles(n, size int) (_ bench, check func() error, err error) {
	b.flags = []string{"--from", "from", "--to", "to"}
	name := func(folder string, i int) string { return filepath.Join(b.dir, folder, fmt.Sprintf("%06d.bin", i)) }
	random, data := rand.NewChaCha8([32]byte{}), make([]byte, size)
	err = os.Mkdir(b.path("from"), 0o755)
	for i := 0; i < n && err == nil; i++ {
		_, _ = random.Read(data)
		err = os.WriteFile(name("from", i), data, 0o644)
	}
	return b, func() error {
		if entries, err := os.ReadDir(b.path("to")); len(entries) != n {
			return errors.Join(fmt.Errorf("the target has %d files, not %d", len(entries), n), err)
		}
		for i := range n {
			want, wantErr := os.ReadFile(name("from", i))
			got, gotErr := os.ReadFile(name("to", i))
			if err := errors.Join(wantErr, gotErr); err != nil || !bytes.Equal(got, want) {
				return errors.Join(fmt.Errorf("%s is not as its source", name("to", i)), err)
			}
		}
		return nil
	}, err
}
