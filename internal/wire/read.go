package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Read reads a response with status 200, streamed or not. With an error it
// also returns as much of the reply as came.
func Read(res *http.Response, l Listener) (*Reply, error) {
	a := newAccumulator(l)
	var err error
	if strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		err = readWhole(res.Body, a)
	} else {
		err = readEvents(res.Body, a)
	}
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

func readWhole(body io.Reader, a *accumulator) error {
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes))
	if err != nil {
		return err
	}
	if bytes.HasPrefix(data, []byte("event:")) || bytes.HasPrefix(data, []byte("data:")) {
		return readEvents(bytes.NewReader(data), a) // a gateway has mislabelled a stream
	}
	return a.whole(string(data))
}

const (
	// usualEventBytes holds a few deltas or a signature. A buffer grows for more.
	usualEventBytes = 2 << 10
	// maxLineBytes is far above the largest event: a search result comes whole.
	maxLineBytes = 32 << 20
)

// eventBuffers are what one stream needs for a line, and for the data of an event.
type eventBuffers struct{ line, data [usualEventBytes]byte }

var spareBuffers = sync.Pool{New: func() any { return new(eventBuffers) }}

// readEvents reads server-sent events into buffers that it uses again. A crowd
// of runs spends most of its time here.
func readEvents(body io.Reader, a *accumulator) error {
	buffers := spareBuffers.Get().(*eventBuffers)
	defer spareBuffers.Put(buffers)
	lines := bufio.NewScanner(body)
	lines.Buffer(buffers.line[:], maxLineBytes)
	kind, data := "", buffers.data[:0]
	for !a.done {
		if !lines.Scan() {
			return endEarly(a, kind, data, lines.Err())
		}
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case a.size == 0 && bytes.HasPrefix(field, []byte("{")):
			return readRest(lines, a) // a gateway has mislabelled a whole message
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		case string(field) == "event" && string(value) == deltaEvent:
			kind = deltaEvent
		case string(field) == "event":
			kind = string(value)
		case len(lines.Bytes()) == 0:
			if err := a.event(kind, data); err != nil {
				return err
			}
			kind, data = "", data[:0]
		}
	}
	return nil
}

// endEarly ends a stream that has had no message_stop. Its last event may lack
// only the blank line after it.
func endEarly(a *accumulator, kind string, data []byte, cause error) error {
	if gjson.ValidBytes(data) {
		if err := a.event(kind, data); err != nil || a.done {
			return err
		}
	}
	if a.hasEnding() {
		return a.stop()
	}
	return cmp.Or(cause, ErrCut)
}

// readRest reads one JSON object, from the line in hand to the end.
func readRest(lines *bufio.Scanner, a *accumulator) error {
	var message strings.Builder
	for more := true; more && message.Len() < maxReplyBytes; more = lines.Scan() {
		message.Write(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return a.whole(message.String())
}
