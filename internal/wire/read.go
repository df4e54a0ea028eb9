package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"
)

// Read reads a response with status 200, streamed or not. With an error it
// also returns as much of the reply as came.
func Read(res *http.Response, l Listener) (*Reply, error) {
	a := newAccumulator(l)
	read := readEvents
	if strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		read = readWhole
	}
	err := read(res, a)
	return a.finish(), err
}

// Parse reads a message that nobody is listening to, such as one from a batch.
// The reply is never nil.
func Parse(message string) (*Reply, error) {
	a := newAccumulator(deaf{})
	err := a.whole(message)
	return a.finish(), err
}

type deaf struct{}

func (deaf) Begin()          {}
func (deaf) Text(string)     {}
func (deaf) Thinking(string) {}
func (deaf) Block(Block)     {}

func readWhole(res *http.Response, a *accumulator) error {
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	if err != nil {
		return err
	}
	return a.whole(string(body))
}

const (
	// usualEventBytes holds a few deltas. Each stream has a buffer, which grows for more.
	usualEventBytes = 1 << 10
	// maxLineBytes is far above the largest event: a search result comes whole.
	maxLineBytes = 32 << 20
)

// readEvents reads server-sent events into buffers that it uses again. A crowd
// of runs spends most of its time here.
func readEvents(res *http.Response, a *accumulator) error {
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(make([]byte, 0, usualEventBytes), maxLineBytes)
	var kind string
	var data []byte
	for !a.done {
		if !lines.Scan() {
			return cmp.Or(lines.Err(), ErrCut)
		}
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		case string(field) == "event" && string(value) == deltaEvent:
			kind = deltaEvent
		case string(field) == "event":
			kind = string(value)
		case len(lines.Bytes()) == 0:
			if err := a.event(kind, string(data)); err != nil {
				return err
			}
			kind, data = "", data[:0]
		}
	}
	return nil
}
