package host

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// delayFirstCollection lets the heap reach 16 MB, and not 4, before it is first
// collected. Most commands end below that, and a collection is a tenth of their
// time. The usual pace is back after the first collection, or a call of end.
func delayFirstCollection() (end func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(400)
	end = sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	garbage := new([]byte)
	runtime.AddCleanup(garbage, func(end func()) { end() }, end)
	return end
}
