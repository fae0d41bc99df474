//go:build !linux

package race

import "os"

func watchMemory(int) (peak func() int64) { return func() int64 { return 0 } }

func finalPeak(*os.ProcessState) int64 { return 0 }
