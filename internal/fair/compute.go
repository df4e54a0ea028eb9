package fair

import (
	"context"
	"runtime"
)

// cores has a place for each core. Go gives all goroutines that can run equal time, so
// an owner with a hundred of them would slow every step of another's work a hundredfold.
var cores = NewPool(max(runtime.GOMAXPROCS(0), 2), 2)

// Compute calls work once the [Owner] of ctx may have a core, unless ctx ends first. It is
// for work that keeps one core busy for a while, and that waits for nothing.
func Compute(ctx context.Context, work func()) error {
	return cores.Do(ctx, func() error {
		work()
		return nil
	})
}
