package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/bench/race"
)

func (b *bench) smallFiles(n int) files {
	return files{count: b.scaled(n), size: 16 << 10, key: inFoldersOf(100)}
}

// smallHeat is a job of copying small files as they are, beside rclone.
func (c course) smallHeat(route string, from place, others ...race.Runner) heat {
	return heat{
		fmt.Sprintf("%d files of 16 KiB, %s, %v a round trip", c.want.count, route, roundTrip), c.want.count,
		slices.Concat([]race.Runner{c.waybill("move", "--from", from.location)}, c.rclones(c.rcloneCopy(from)), others),
	}
}

func upload(b *bench) heat {
	c := course{b, b.s3(true), b.smallFiles(5000)}
	from := b.folderOf(c.want)
	return c.smallHeat("folder to S3", from, c.s5cmdCopy(from))
}

func fromSFTP(b *bench) heat {
	c := course{b, b.s3(true), b.smallFiles(2000)}
	return c.smallHeat("SFTP to S3", b.sftp(c.want))
}

func toAzure(b *bench) heat {
	c := course{b, b.azure(), b.smallFiles(2000)}
	return c.smallHeat("folder to Azure", b.folderOf(c.want))
}

func download(b *bench) heat {
	c := course{b, b.folders, b.smallFiles(5000)}
	from := b.staged(b.s3(true), c.want)
	return c.smallHeat("S3 to folder", from, c.s5cmdCopy(from))
}

// staged uploads f, so that the server knows each file's ETag.
func (b *bench) staged(to target, f files) place {
	p := to()
	b.check(new(race.Lap).Run(b.command(b.example("move"), "run", "--from", b.folderOf(f).location, "--to", p.location)))
	return p
}

func renamed(f files) files {
	f.key = func(i int) string { return fmt.Sprintf("shelf-%02d/asset-%d.bin", i%50, i) }
	return f
}

// lines returns a line for each file, made of its key in source and its wanted key.
func (c course) lines(source files, line func(from, to string) string) string {
	var text strings.Builder
	for i := range source.count {
		fmt.Fprintln(&text, line(source.key(i), c.want.key(i)))
	}
	return text.String()
}

func (c course) mapping(source files) string {
	return c.writeFile("mapping.csv", "from,to\n"+c.lines(source, func(from, to string) string { return from + "," + to }))
}

func mappedCopy(b *bench) heat {
	source := b.smallFiles(5000)
	c := course{b, b.s3(true), renamed(source)}
	from := b.staged(c.to, source)
	s5cmd := c.s5cmd(func(to place) []string {
		return []string{"run", b.writeFile("commands.txt", c.lines(source, func(fromKey, toKey string) string {
			return fmt.Sprintf("cp %s/%s %s/%s", from.location, fromKey, to.location, toKey)
		}))}
	})
	return heat{
		fmt.Sprintf("%d server-side copies of 16 KiB to mapped names, %v a round trip", source.count, roundTrip), source.count,
		slices.Concat([]race.Runner{c.waybill("move", "--from", from.location, "--mapping", c.mapping(source))}, c.rclones(c.rcloneBatch(from, source)), []race.Runner{s5cmd}),
	}
}

func largeFile(b *bench) heat {
	c := course{b, b.s3(false), files{count: 1, size: b.scaled(512) << 20, key: inFoldersOf(1)}}
	from := b.folderOf(c.want)
	return heat{fmt.Sprintf("One file of %d MiB, folder to S3, no latency", c.want.size>>20), 0, []race.Runner{
		c.waybill("move", "--from", from.location), c.rcloneCopy(from)(rcloneDefault), c.rcloneCopy(from)(rcloneTuned(64)), c.s5cmdCopy(from),
	}}
}

// millionFiles is for peak memory, so it has a mapping, which is held there.
func millionFiles(b *bench) heat {
	source := files{count: b.scaled(1_000_000), size: 16, key: inFoldersOf(1000)}
	c := course{b, b.folders, renamed(source)}
	return heat{fmt.Sprintf("%d files of 16 bytes to mapped names, folder to folder", source.count), source.count, []race.Runner{
		c.waybill("move", "--from", b.folderOf(source).location, "--mapping", c.mapping(source)),
	}}
}

// aemLibrary sets a whole migration against a bare copy of its binaries.
func aemLibrary(b *bench) heat {
	binaries := files{count: b.scaled(100_000), size: 2000, header: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", key: func(i int) string { return fmt.Sprint(i + 1) }}
	nodes := b.scaled(20_000)
	export := b.aemExport(binaries, nodes)
	c := course{b, b.folders, binaries}
	c.want.key = nil
	program, work, from := b.example("aem"), filepath.Join(b.disk, "work"), filepath.Join(export, "binaries")
	return heat{fmt.Sprintf("An AEM migration of %d assets, %d folders and %[2]d tags, folder to folder", binaries.count, nodes), binaries.count, []race.Runner{
		c.runner("Waybill", func(lap *race.Lap, to place) error {
			defer os.RemoveAll(work)
			return lap.Run(b.command(program, "run", "--export", export, "--work", work, "--to", to.location))
		}),
		c.runner("rclone copy and check", func(lap *race.Lap, to place) error {
			if err := lap.Run(b.command(b.need("rclone"), "copy", from, to.rclone)); err != nil {
				return err
			}
			return lap.Run(b.command(b.need("rclone"), "check", from, to.rclone))
		}),
	}}
}
