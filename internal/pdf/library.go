package pdf

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/samyfodil/wazy/api"
)

// A pointer is an address in the sandbox's memory, such as a handle of PDFium's.
type pointer = uint32

// A library calls PDFium's C functions directly. go-pdfium's wrappers allocate and
// lock on every call, which for each glyph would cost more than parsing the page.
//
// After a call fails, err is set and every call returns zero.
type library struct {
	ctx       context.Context
	lookUp    reflect.Value // go-pdfium's func(name string) Function
	functions [functionCount]callable
	memory    api.Memory
	stack     [10]uint64
	calls     int
	out       pointer // outBytes of room for what a function returns through pointers
	err       error
}

const outBytes = 512

type callable interface {
	CallWithStack(ctx context.Context, stack []uint64) error
}

// newLibrary needs reflection because go-pdfium exports the module and its
// functions with types that only it can name.
func newLibrary(ctx context.Context, instance pdfium.Pdfium) *library {
	implementation := reflect.ValueOf(instance.GetImplementation())
	memory := implementation.Elem().FieldByName("Module").MethodByName("Memory").Call(nil)[0]
	l := &library{ctx: ctx, lookUp: implementation.MethodByName("Fn"), memory: memory.Interface().(api.Memory)}
	l.out = l.allocate(outBytes)
	return l
}

func (l *library) find(f function) callable {
	name := reflect.ValueOf(functionNames[f])
	found, _ := l.lookUp.Call([]reflect.Value{name})[0].Interface().(callable)
	return found
}

func (l *library) call(f function, args ...uint32) uint32 {
	if l.err != nil {
		return 0
	}
	if l.functions[f] == nil {
		l.functions[f] = l.find(f)
	}
	for i, arg := range args {
		l.stack[i] = uint64(arg)
	}
	err := l.functions[f].CallWithStack(l.ctx, l.stack[:])
	// The runtime looks at the context only during a call that runs long.
	l.calls++
	if err != nil || l.calls%1024 == 0 && l.ctx.Err() != nil {
		l.fail()
		return 0
	}
	return uint32(l.stack[0])
}

// fail records why PDFium stopped. It aborts in the same way when memory runs out
// and when a file breaks one of its assumptions.
func (l *library) fail() {
	l.err = context.Cause(l.ctx)
	if l.err == nil {
		l.err = LimitError(fmt.Sprintf("the PDF needs over %d MiB of memory, or is damaged", maxMemory>>20))
	}
}

// integer calls a function that returns an int.
func (l *library) integer(f function, args ...uint32) int { return int(int32(l.call(f, args...))) }

// count calls a function that returns a number of things, or -1 for an error.
func (l *library) count(f function, args ...uint32) int { return max(l.integer(f, args...), 0) }

// text calls a function whose last arguments are a buffer for UTF-16 and its size in bytes.
func (l *library) text(f function, args ...uint32) string {
	return decodeUTF16(l.bytes(f, args...))
}

// bytes calls a function whose last arguments are a buffer and its size, and which
// returns the size that it needs.
func (l *library) bytes(f function, args ...uint32) []byte {
	size := l.call(f, append(args, l.out, outBytes)...)
	if size <= outBytes {
		return bytes.Clone(l.view(l.out, size))
	}
	buffer := l.allocate(size)
	defer l.call(free, buffer)
	l.call(f, append(args, buffer, size)...)
	return bytes.Clone(l.view(buffer, size))
}

func decodeUTF16(data []byte) string {
	units := make([]uint16, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		if unit := binary.LittleEndian.Uint16(data); unit != 0 {
			units = append(units, unit)
		}
	}
	return string(utf16.Decode(units))
}

// view is valid until the next call.
func (l *library) view(p pointer, size uint32) []byte {
	if l.err != nil {
		return nil
	}
	data, _ := l.memory.Read(p, size)
	return data
}

// outWord returns the 32 bits at index i of l.out.
func (l *library) outWord(i uint32) uint32 {
	word, _ := l.memory.ReadUint32Le(l.out + 4*i)
	return word
}

// outFloat returns the float at index i of l.out.
func (l *library) outFloat(i uint32) float64 { return float64(math.Float32frombits(l.outWord(i))) }

// outDouble returns the double at index i of l.out.
func (l *library) outDouble(i uint32) float64 {
	double, _ := l.memory.ReadFloat64Le(l.out + 8*i)
	return double
}

// outMatrix returns the FS_MATRIX in l.out.
func (l *library) outMatrix() matrix {
	return matrix{l.outFloat(0), l.outFloat(1), l.outFloat(2), l.outFloat(3), l.outFloat(4), l.outFloat(5)}
}

func (l *library) allocate(size uint32) pointer {
	p := l.call(malloc, size)
	if p == 0 && l.err == nil {
		l.fail()
	}
	return p
}

// copyIn puts data in the sandbox's memory, where it stays until it is freed.
func (l *library) copyIn(data []byte) pointer {
	p := l.allocate(uint32(len(data)) + 1)
	copy(l.view(p, uint32(len(data))), data)
	return p
}

// textOfKey is text for a function that takes a handle and the name of a key.
func (l *library) textOfKey(f function, handle pointer, key string) string {
	name := l.copyIn([]byte(key + "\x00"))
	defer l.call(free, name)
	return l.text(f, handle, name)
}
