package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// smallHeap is how far any heap may grow before it is worth a collection.
	smallHeap = 48 << 20
	// leastGrowth is how far a heap may grow that is already past that.
	leastGrowth = 16 << 20
	// Each byte of stacks, which are slow to scan, and of pointers earns so many
	// bytes of growth, up to busyGrowth.
	stackWeight   = 32
	pointerWeight = 2
	busyGrowth    = 96 << 20
	// heapFloor is the least heap that the runtime takes its percentage of.
	heapFloor = 4 << 20
)

// paceCollector sets the collector's pace anew after each collection. No fixed
// percentage would do: the engine allocates much and keeps little, so a small
// heap should grow manyfold, while one full of buffers or tables must not double.
// A collection costs what it has to scan, so only pointers earn more room.
func paceCollector() {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(heap)
	live, scanned := max(int64(heap[0].Value.Uint64()), heapFloor), int64(heap[1].Value.Uint64())
	busy := stackWeight*int64(heap[2].Value.Uint64()) + pointerWeight*min(scanned, live)
	growth := max(smallHeap-live, leastGrowth, min(scanned, live)/2, min(busy, busyGrowth))
	debug.SetGCPercent(int(max(growth*100/live, 1)))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
