package dbtest

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A Proxy stands between a test and PostgreSQL, to cause outages.
type Proxy struct {
	// DSN leads to the database through the proxy.
	DSN string
	// With Cut set it hangs up, and with Mute set it drops what it is sent.
	Cut, Mute atomic.Bool
	// open has the connections to the database, as keys.
	open sync.Map
}

// NewProxy starts a proxy to the database at dsn, which lasts as long as the test.
func NewProxy(t *testing.T, dsn string) *Proxy {
	t.Helper()
	u, err := url.Parse(dsn)
	if err != nil {
		t.Fatal(err)
	}
	if u.Port() == "" {
		t.Skip("SHIRABE_TEST_POSTGRES names no TCP port")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := u.Host
	u.Host = listener.Addr().String()
	p := &Proxy{DSN: u.String()}

	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			db, err := net.Dial("tcp", server)
			if err != nil {
				t.Error(err)
				return
			}
			p.open.Store(db, nil)
			running.Go(func() { p.pass(client, db) })
			running.Go(func() { p.pass(db, client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.Cut.Store(true)
		p.HangUp()
		running.Wait()
	})
	return p
}

// HangUp closes the connections that are open now, and lets new ones be made.
func (p *Proxy) HangUp() {
	for conn := range p.open.Range {
		conn.(net.Conn).Close()
	}
}

func (p *Proxy) pass(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil || p.Cut.Load() {
			return
		}
		if !p.Mute.Load() {
			_, _ = to.Write(buf[:n]) // the other direction finds out
		}
	}
}
