package crashtest_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// smallDisk mounts a disk of some KiB on dir, and returns the function that resizes it.
func smallDisk(t *testing.T, dir string, size int) (resize func(int)) {
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dk", size), "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("it needs the right to mount a tmpfs: %v: %s", err, out)
	}
	t.Cleanup(func() { must(t, exec.Command("umount", dir).Run()) })
	return func(size int) { must(t, exec.Command("mount", "-o", fmt.Sprintf("remount,size=%dk", size), dir).Run()) }
}

// The disk grows a little after each failure, so that it fills up in every stage.
func TestAFullDiskGivesAClearErrorAndLosesNothing(t *testing.T) {
	export := writeExport(t, 400)
	whole := trial{t, folder(t, t.TempDir()), export, t.TempDir()}
	whole.run("run")
	want := whole.holds()
	for _, full := range []string{"work folder", "target"} {
		t.Run(full, func(t *testing.T) {
			dirs, size := map[string]string{"work folder": t.TempDir(), "target": t.TempDir()}, 64
			resize, tr := smallDisk(t, dirs[full], size), trial{t, folder(t, dirs["target"]), export, dirs["work folder"]}
			failures := 0
			for ; ; failures++ {
				cmd := tr.command("run")
				out, err := cmd.CombinedOutput()
				if err == nil {
					break
				}
				if cmd.ProcessState.ExitCode() != 1 || !regexp.MustCompile(`is full|no space left`).Match(out) || size > 1<<20 {
					t.Fatalf("with %d KiB: %v\n%s", size, err, out)
				}
				size += size / 3
				resize(size)
			}
			if diff := cmp.Diff(want, tr.holds()); diff != "" || failures < 5 {
				t.Fatalf("after %d failures (-undisturbed +got):\n%s", failures, diff)
			}
			resize(1 << 20)
			if tr.run("rollback --yes"); len(tr.holds()) > 0 {
				t.Errorf("a rollback left %q", tr.holds())
			}
		})
	}
}
