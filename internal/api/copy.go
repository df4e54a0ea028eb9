package api

import (
	"context"
	"io"
	"net"
	"sync"
)

// A copyBuffer holds a part of a request's body on its way to a socket.
type copyBuffer [128 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// A copyingConn writes the body of a plain HTTP request, as to a gateway beside
// the program, through a shared buffer. Left alone, net/http allocates one for
// each request, and sends a long history 32 kB at a time.
type copyingConn struct{ net.Conn }

func (c copyingConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func copying(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return copyingConn{conn}, nil
	}
}
