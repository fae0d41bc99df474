package flow

import (
	"context"
	"math/bits"
	"sync"
)

// pools hold free buffers by the power of two of their capacity.
var pools [27]sync.Pool

// Buffer returns n bytes from the memory budget, and waits while that is used
// up. A buffer larger than the whole budget is granted alone. The caller must
// call release once, and must not ask for a buffer while holding another that
// only it can release.
func Buffer(ctx context.Context, n int) (buf []byte, release func(), err error) {
	class, capacity := bits.Len(uint(max(n, 1)-1)), n
	pooled := class < len(pools)
	if pooled {
		capacity = 1 << class
	}
	l := From(ctx)
	weight := min(int64(capacity), l.Memory)
	defer Pause(ctx)()
	if err := l.memory.Acquire(ctx, weight); err != nil {
		return nil, nil, err
	}
	if !pooled {
		return make([]byte, n), func() { l.memory.Release(weight) }, nil
	}
	b, ok := pools[class].Get().(*[]byte)
	if !ok {
		b = new(make([]byte, capacity))
	}
	return (*b)[:n], func() {
		pools[class].Put(b)
		l.memory.Release(weight)
	}, nil
}
