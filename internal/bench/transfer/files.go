package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"golang.org/x/sync/errgroup"
)

// files describes a set of files whose bytes follow from their numbers.
type files struct {
	count, size int
	header      string // comes before the bytes of each
	// key names a file. If it is nil, any names will do, and CSV files are ignored.
	key func(i int) string
}

func inFoldersOf(n int) func(int) string {
	return func(i int) string { return fmt.Sprintf("d%04d/f%07d.bin", i/n, i) }
}

func (f files) bytes(i int) io.Reader {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], uint64(i))
	return io.MultiReader(strings.NewReader(f.header), io.LimitReader(rand.NewChaCha8(seed), int64(f.size)))
}

func (f files) writeTo(dir string) error {
	for i := range f.count {
		name := filepath.Join(dir, f.key(i))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		file, err := os.Create(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, f.bytes(i))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// A tally stands for a set of files, whatever their order.
type tally struct {
	count int
	sum   uint64
}

func (t *tally) add(key string, data io.Reader) error {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", key)
	_, err := io.Copy(hash, data)
	t.count++
	t.sum += binary.BigEndian.Uint64(hash.Sum(nil))
	return err
}

func (f files) match(got tally) error {
	var want tally
	for i := range f.count {
		key := ""
		if f.key != nil {
			key = f.key(i)
		}
		if err := want.add(key, f.bytes(i)); err != nil {
			return err
		}
	}
	if got != want {
		return fmt.Errorf("the target's %d files are not the %d that were sent", got.count, want.count)
	}
	return nil
}

func (f files) areIn(dir string) error {
	var got tally
	err := fs.WalkDir(os.DirFS(dir), ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || f.key == nil && filepath.Ext(key) == ".csv" {
			return err
		}
		file, err := os.Open(filepath.Join(dir, key))
		if err != nil {
			return err
		}
		defer file.Close()
		if f.key == nil {
			key = ""
		}
		return got.add(key, file)
	})
	if err != nil {
		return err
	}
	return f.match(got)
}

// areInContainer reads each blob that should be there.
func (f files) areInContainer(client *container.Client) error {
	tallies := make([]tally, f.count)
	reads, ctx := errgroup.WithContext(context.Background())
	reads.SetLimit(8)
	for i := range f.count {
		reads.Go(func() error {
			blob, err := client.NewBlobClient(f.key(i)).DownloadStream(ctx, nil)
			if err != nil {
				return err
			}
			defer blob.Body.Close()
			return tallies[i].add(f.key(i), blob.Body)
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	var got tally
	for _, t := range tallies {
		got.count, got.sum = got.count+t.count, got.sum+t.sum
	}
	return f.match(got)
}
