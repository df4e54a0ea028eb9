package query

import (
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A sort or a recursive query can fill all memory in seconds, and SQLite's own heap
// limit would not do to stop it: it is one limit for the whole process, so a greedy
// query would fail the writes of the store. This file wraps SQLite's allocator instead.
// Each call to that is passed the state of the connection that makes it, by which
// one connection can be given an allowance and all others left alone.

// An allowance is the memory that one connection has, and may have, in bytes. It is
// used only by the goroutine that is using the connection.
type allowance struct{ used, limit int64 }

var (
	// allowances maps the *libc.TLS of a connection, as a uintptr, to its *allowance.
	allowances sync.Map
	// limited counts them, so that other connections need no look-up while there are none.
	limited atomic.Int64
)

// underlying is the allocator that SQLite came with.
var underlying struct {
	malloc  func(*libc.TLS, int32) uintptr
	free    func(*libc.TLS, uintptr)
	realloc func(*libc.TLS, uintptr, int32) uintptr
	size    func(*libc.TLS, uintptr) int32
}

// isWrapped is set as the program starts, since SQLite takes a new allocator only
// before its first use.
var isWrapped = wrapAllocator()

func wrapAllocator() bool {
	tls := libc.NewTLS()
	defer tls.Close()
	const argumentsSize, methodsSize = 8, int(unsafe.Sizeof(sqlite3.Tsqlite3_mem_methods{}))
	arguments, address := tls.Alloc(argumentsSize), tls.Alloc(methodsSize)
	defer tls.Free(argumentsSize)
	defer tls.Free(methodsSize)
	configure := func(option int32) bool {
		return sqlite3.Xsqlite3_config(tls, option, libc.VaList(arguments, address)) == sqlite3.SQLITE_OK
	}
	if !configure(sqlite3.SQLITE_CONFIG_GETMALLOC) {
		return false
	}
	methods := (*sqlite3.Tsqlite3_mem_methods)(unsafe.Pointer(&libc.GoBytes(address, methodsSize)[0]))
	underlying.malloc = replace(&methods.FxMalloc, limitedMalloc)
	underlying.free = replace(&methods.FxFree, limitedFree)
	underlying.realloc = replace(&methods.FxRealloc, limitedRealloc)
	underlying.size = *(*func(*libc.TLS, uintptr) int32)(unsafe.Pointer(&methods.FxSize))
	return configure(sqlite3.SQLITE_CONFIG_MALLOC)
}

// replace puts a top-level function in a C function pointer, and returns the one
// that was there. In C that was translated to Go, such a pointer is a Go func value.
func replace[F any](pointer *uintptr, with F) (old F) {
	old = *(*F)(unsafe.Pointer(pointer))
	*pointer = *(*uintptr)(unsafe.Pointer(&with))
	return old
}

func allowanceOf(tls *libc.TLS) *allowance {
	if limited.Load() == 0 {
		return nil
	}
	found, _ := allowances.Load(uintptr(unsafe.Pointer(tls)))
	a, _ := found.(*allowance)
	return a
}

func limitedMalloc(tls *libc.TLS, size int32) uintptr {
	a := allowanceOf(tls)
	if a != nil && a.used+int64(size) > a.limit {
		return 0
	}
	block := underlying.malloc(tls, size)
	if a != nil && block != 0 {
		a.used += int64(underlying.size(tls, block))
	}
	return block
}

func limitedFree(tls *libc.TLS, block uintptr) {
	if a := allowanceOf(tls); a != nil {
		a.used -= int64(underlying.size(tls, block))
	}
	underlying.free(tls, block)
}

func limitedRealloc(tls *libc.TLS, block uintptr, size int32) uintptr {
	a := allowanceOf(tls)
	if a == nil {
		return underlying.realloc(tls, block, size)
	}
	before := int64(underlying.size(tls, block))
	if a.used-before+int64(size) > a.limit {
		return 0
	}
	block = underlying.realloc(tls, block, size)
	if block != 0 {
		a.used += int64(underlying.size(tls, block)) - before
	}
	return block
}

// limitMemory gives one of the driver's connections an allowance, until release is
// called. The driver has no way to ask for a connection's state but by its field.
func limitMemory(connection any, a *allowance) (release func(), err error) {
	state := reflect.ValueOf(connection).Elem().FieldByName("tls")
	if !isWrapped || !state.IsValid() || state.Type() != reflect.TypeFor[*libc.TLS]() {
		return nil, errors.New("queries are off, since their memory cannot be limited: SQLite was in use before the program started, or its driver has changed")
	}
	key := state.Pointer()
	allowances.Store(key, a)
	limited.Add(1)
	return func() {
		allowances.CompareAndDelete(key, a)
		limited.Add(-1)
	}, nil
}
