package race

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"
)

// watchMemory follows the peak of a process until the returned function is called.
func watchMemory(pid int) (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var highest int64
		for tick := time.Tick(20 * time.Millisecond); ; {
			highest = max(highest, highWater(pid))
			select {
			case <-tick:
			case <-stop:
				result <- highest
				return
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

// highWater returns zero for a process that has ended.
func highWater(pid int) (size int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(line), &size)
	return size << 10
}

// finalPeak returns the kernel's own figure, unless that may be this program's:
// a child starts with the peak of its parent.
func finalPeak(state *os.ProcessState) int64 {
	if state == nil {
		return 0
	}
	if peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10; peak > highWater(os.Getpid()) { //nolint:unconvert // 32 bits on some machines
		return peak
	}
	return 0
}
