package pdf

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumwazy "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

const (
	maxMemory     = 512 << 20 // for each sandbox
	wasmPageBytes = 64 << 10
)

// An engine is PDFium, compiled on first use, with the only folder that it can see.
//
// It runs in wazy, whose compiled code stops when a context ends at no cost to
// speed. The same guarantee makes wazero three to four times slower.
//
// Each place among the sandboxes has a runtime of its own, and they share the compiled code. Sandboxes
// in one runtime would contend for the same memory on every call.
type engine [maxSandboxes]func() (pdfium.Pool, error)

var (
	// textEngine sees the same fonts on every machine, so that a PDF gives the same text.
	textEngine = newEngine(func() fs.FS { return standInFonts() })

	// imageEngine can read the machine's fonts, to draw those that a PDF only names.
	imageEngine = newEngine(machineFonts)
)

func newEngine(fonts func() fs.FS) *engine {
	var e engine
	for i := range e {
		e[i] = sync.OnceValues(func() (pdfium.Pool, error) { return compile(fonts()) })
	}
	return &e
}

// pool waits for PDFium to be compiled, which takes seconds when the cache is
// cold. A caller that gives up leaves the work running for the next.
func (e *engine) pool(ctx context.Context, place int) (pdfium.Pool, error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = e[place]()
	}()
	select {
	case <-done:
		return e[place]()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// maxCompilers bounds the memory of the first PDF on a machine. Each compiler grows
// its own buffers to fit the largest functions that it meets.
const maxCompilers = 2

// compiling lets the first runtime fill the cache for the others.
var compiling sync.Mutex

func compile(fonts fs.FS) (pdfium.Pool, error) {
	compiling.Lock()
	defer compiling.Unlock()
	defer releaseCompilerMemory(time.Now())
	ctx := api.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), maxCompilers))
	ctx = api.WithMemoryAllocator(ctx, api.MemoryAllocatorFunc(func(_, _ uint64) api.LinearMemory { return new(sandboxMemory) }))
	runtimeConfig := wazy.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPageBytes).
		WithDebugInfoEnabled(false)
	config := pdfiumwazy.Config{
		Context:  ctx,
		MaxTotal: 1,
		FSConfig: wazy.NewFSConfig().WithFSMount(fonts, "/"), // nil would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	}
	// The cache only saves time: one that is absent, read-only or damaged must not
	// stop a PDF being read.
	if cache, err := diskCache(); err == nil {
		config.RuntimeConfig = runtimeConfig.WithCompilationCache(cache)
		if pool, err := pdfiumwazy.Init(config); err == nil {
			return pool, nil
		}
	}
	config.RuntimeConfig = runtimeConfig.WithCompilationCache(memoryCache())
	pool, err := pdfiumwazy.Init(config)
	if err != nil {
		return nil, fmt.Errorf("starting the PDF reader: %w", err)
	}
	return pool, nil
}

// releaseCompilerMemory gives back the hundreds of megabytes that compiling takes.
// The collector would otherwise let the heap grow to twice that before it next ran.
// Loading from the cache is far quicker, and leaves nothing worth the pause.
func releaseCompilerMemory(began time.Time) {
	if time.Since(began) < time.Second {
		return
	}
	runtime.GC() // The compiler's buffers are in a sync.Pool, which survives one collection.
	debug.FreeOSMemory()
}

var memoryCache = sync.OnceValue(wazy.NewCompilationCache)

var diskCache = sync.OnceValues(func() (wazy.CompilationCache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return wazy.NewCompilationCacheWithDir(filepath.Join(dir, "shirabe", "pdfium"))
})

// sandboxMemory grows in two steps. Doubling, the default, leaves so many copies
// that a PDF at the memory limit costs three times as much.
type sandboxMemory struct{ bytes []byte }

func (m *sandboxMemory) Reallocate(size uint64) []byte {
	const usual, large = 24 << 20, 96 << 20
	for _, capacity := range []uint64{usual, large, maxMemory} {
		if size > uint64(cap(m.bytes)) && size <= capacity {
			m.bytes = append(make([]byte, 0, capacity), m.bytes...)
		}
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the bytes to the collector.
func (*sandboxMemory) Free() {}
