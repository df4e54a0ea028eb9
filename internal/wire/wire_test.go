package wire_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

type deaf struct{}

func (deaf) Begin()           {}
func (deaf) Text(string)      {}
func (deaf) Thinking(string)  {}
func (deaf) Block(wire.Block) {}

func sse(events ...string) string {
	var out strings.Builder
	for _, e := range events {
		fmt.Fprintf(&out, "event: %s\ndata: %s\n\n", gjson.Get(e, "type").Str, e)
	}
	return out.String()
}

func read(stream io.Reader) (*wire.Reply, error) {
	return wire.Read(&http.Response{Header: http.Header{}, Body: io.NopCloser(stream)}, deaf{})
}

const (
	messageStart = `{"type":"message_start","message":{"id":"m","model":"x","content":[],"usage":{"input_tokens":5,"cache_read_input_tokens":7,"output_tokens":1}}}`
	messageEnd   = `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9}}`
	messageStop  = `{"type":"message_stop"}`
)

func start(i int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
}

func delta(i int, kind, field, value string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%s}  }`, i, kind, field, value)
}

func stop(i int) string { return fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i) }

func randomText(r *rand.Rand) string {
	pieces := []string{"a", " ", "\n", `"`, `\`, `\u`, "経費", "😀", "<b>", "\u2028", "\x00", "$1", "."}
	var out strings.Builder
	for range r.IntN(12) {
		out.WriteString(pieces[r.IntN(len(pieces))])
	}
	return out.String()
}

// randomBlock returns the events of one block.
func randomBlock(r *rand.Rand, i int) []string {
	split := func(kind, field, text string) (events []string) {
		for rest := []rune(text); len(events) == 0 || len(rest) > 0; {
			n := r.IntN(len(rest) + 1)
			events, rest = append(events, delta(i, kind, field, wire.Quote(string(rest[:n])))), rest[n:]
		}
		return events
	}
	var events []string
	switch r.IntN(7) {
	case 0:
		events = append([]string{start(i, `{"type":"text","text":""}`)}, split("text", "text", randomText(r))...)
	case 1:
		events = []string{start(i, `{"type":"text","text":"x","citations":[]}`)}
		for range r.IntN(3) {
			events = append(events, delta(i, "citations", "citation", `{"type":"char_location","cited_text":`+wire.Quote(randomText(r))+`}`))
		}
		events = append(events, split("text", "text", randomText(r))...)
	case 2:
		events = append([]string{start(i, `{"type":"thinking","thinking":"","signature":""}`)}, split("thinking", "thinking", randomText(r))...)
		events = append(events, delta(i, "signature", "signature", `"c2ln"`))
	case 3:
		input := []string{"", `{"z": ` + wire.Quote(randomText(r)) + `, "a": [1, {}]}`}[r.IntN(2)]
		events = append([]string{start(i, fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":"n","input":{}}`, i))}, split("input_json", "partial_json", input)...)
	case 4:
		events = []string{start(i, `{"type":"compaction","content":null}`), delta(i, "compaction", "content", wire.Quote("s"+randomText(r)))}
	case 5:
		events = []string{start(i, `{"type":"redacted_thinking","data":"ZGF0YQ=="}`)}
	default:
		events = []string{start(i, `{"type":"novel","extra":{"b":1,"a":`+wire.Quote(randomText(r))+`}}`)}
	}
	return append(events, stop(i))
}

// randomEvents returns a reply whose blocks overlap, with pings among them.
func randomEvents(r *rand.Rand) []string {
	events := []string{messageStart}
	var open [][]string
	for next, total := 0, r.IntN(6); next < total || len(open) > 0; {
		i := r.IntN(len(open) + 1)
		switch {
		case i < len(open):
		case next < total:
			open, next = append(open, randomBlock(r, next)), next+1
		default:
			events = append(events, `{"type": "ping"}`)
			continue
		}
		events, open[i] = append(events, open[i][0]), open[i][1:]
		open = slices.DeleteFunc(open, func(rest []string) bool { return len(rest) == 0 })
	}
	return append(events, `{"type":"novel_event"}`, messageEnd, messageStop)
}

func TestAgreesWithTheSDK(t *testing.T) {
	for seed := range uint64(500) {
		events := randomEvents(rand.New(rand.NewPCG(seed, 0)))
		var want anthropic.BetaMessage
		for _, e := range events {
			var ev anthropic.BetaRawMessageStreamEventUnion
			if err := errors.Join(json.Unmarshal([]byte(e), &ev), want.Accumulate(ev)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		got, err := read(iotest.OneByteReader(strings.NewReader(sse(events...))))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if diff := cmp.Diff(gjson.Get(want.RawJSON(), "content").Value(), gjson.Parse(wire.Join(got.Blocks)).Value()); diff != "" {
			t.Fatalf("seed %d (-SDK +ours):\n%s", seed, diff)
		}
		if u := got.Usage; int64(u.Input) != want.Usage.InputTokens || int64(u.CacheRead) != want.Usage.CacheReadInputTokens || int64(u.Output) != want.Usage.OutputTokens {
			t.Fatalf("seed %d: the usage is %+v", seed, u)
		}
	}
}

func TestBrokenStreams(t *testing.T) {
	text := start(0, `{"type":"text","text":""}`)
	for name, tt := range map[string]struct {
		events []string
		want   error
	}{
		"no reason":          {[]string{messageStart, messageStop}, wire.ErrCut},
		"text and no ending": {[]string{messageStart, text, delta(0, "text", "text", `"a"`), stop(0), messageStop}, wire.ErrCut},
		"another message":    {[]string{messageStart, text, strings.Replace(messageStart, `"m"`, `"n"`, 1)}, wire.ErrCut},
		"nothing":            {nil, wire.ErrCut},
		"unknown delta":      {[]string{messageStart, text, delta(0, "novel", "x", "1")}, wire.ErrMalformed},
		"input for no block": {[]string{messageStart, delta(3, "input_json", "partial_json", `"a"`)}, wire.ErrMalformed},
		"bad escape":         {[]string{messageStart, text, delta(0, "text", "text", `"\x"`), stop(0)}, wire.ErrMalformed},
	} {
		if _, err := read(strings.NewReader(sse(tt.events...))); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		}
	}
}

func TestTextThatTheAPIWouldRefuseIsMended(t *testing.T) {
	got, err := read(strings.NewReader(sse(messageStart, start(0, `{"type":"text","text":""}`),
		delta(0, "text", "text", `"\ud83d"`), delta(0, "text", "text", `"\ude00 \uD83D \\ud83d `+"\xff"+`"`), stop(0),
		start(1, `{"type":"tool_use","input":{}}`), delta(1, "input_json", "partial_json", `"{\"a\":"`), messageEnd, messageStop)))
	want := []wire.Block{
		{Type: "text", JSON: `{"type":"text","text":"\ud83d\ude00 \ufffd \\ud83d ` + "\uFFFD" + `"}`},
		{Type: "tool_use", JSON: `{"type":"tool_use","input":{}}`, BadInput: `{"a":`},
	}
	if diff := cmp.Diff(want, got.Blocks); err != nil || diff != "" {
		t.Errorf("error %v, blocks (-want +got):\n%s", err, diff)
	}
}

func TestUnreplayable(t *testing.T) {
	kinds := map[rune]string{
		't': `{"type":"text","text":"a"}`, '_': `{"type":"text","text":" "}`, 'k': `{"type":"thinking"}`, 'r': `{"type":"redacted_thinking"}`,
		'c': `{"type":"tool_use"}`, 'f': `{"type":"fallback"}`, 'n': `{"type":"connector_text"}`, '?': `{"type":"novel"}`,
		'o': `{"type":"server_tool_use","id":"open"}`, 's': `{"type":"server_tool_use","id":"s"}`, 'a': `{"type":"web_search_tool_result","tool_use_id":"s"}`,
	}
	for _, tt := range []struct{ reply, stop, want string }{
		{"kr?c_co", "tool_use", "kr?cco"},
		{"ktc", "max_tokens", "kt"},
		{"tk_r", "end_turn", "t"},
		{"kc", "end_turn", ""},
		{"ko", "pause_turn", "ko"},
		{"sato", "end_turn", "sat"},
		{"krtncsaofkc", "tool_use", "tsafkc"},
	} {
		var list []string
		for _, kind := range tt.reply {
			list = append(list, kinds[kind])
		}
		omit := wire.Unreplayable(wire.Split("["+strings.Join(list, ",")+"]"), tt.stop)
		var got []rune
		for i, kind := range tt.reply {
			if !slices.Contains(omit, i) {
				got = append(got, kind)
			}
		}
		if string(got) != tt.want {
			t.Errorf("%s with %s goes back as %q, want %q", tt.reply, tt.stop, string(got), tt.want)
		}
	}
}

func TestBill(t *testing.T) {
	const million = `"input_tokens":1000000`
	for usage, want := range map[string]float64{
		`{` + million + `,"output_tokens":1000000}`: 12,
		`{"cache_creation_input_tokens":3000000,"cache_creation":{"ephemeral_1h_input_tokens":1000000},"cache_read_input_tokens":1000000}`: 9.1,
		`{` + million + `,"inference_geo":"us","speed":"fast","service_tier":"batch","server_tool_use":{"web_search_requests":3}}`:         2.23,
		`{"input_tokens":1,"iterations":[{"type":"compaction",` + million + `},{"model":"claude-opus-5-6",` + million + `}]}`:              6,
	} {
		var u wire.Usage
		if err := json.Unmarshal([]byte(usage), &u); err != nil {
			t.Fatal(err)
		}
		if got := u.Bill(models.Builtin(), "claude-sonnet-5-6").Cost; fmt.Sprintf("%.6f", got) != fmt.Sprintf("%.6f", want) {
			t.Errorf("%s costs $%v, want $%v", usage, got, want)
		}
	}
}

func longRequest(turns int) *wire.Request {
	req := &wire.Request{System: wire.Text("s").JSON, TTL: "5m", Marks: []int{2 * turns}}
	for i := range 2*turns + 1 {
		req.History = append(req.History, wire.Part{Role: []wire.Role{wire.User, wire.Assistant}[i%2], Content: wire.Join([]wire.Block{wire.Text(strings.Repeat("x", 4000))})})
	}
	return req
}

func TestBodyCopiesNoHistory(t *testing.T) {
	req := longRequest(500)
	if allocs := testing.AllocsPerRun(10, func() { _, _ = req.Body() }); allocs > 12 {
		t.Errorf("a body of 500 turns takes %v allocations", allocs)
	}
	body, _ := req.Body()
	data, _ := io.ReadAll(body.Reader())
	if err := iotest.TestReader(body.Reader(), data); err != nil || !json.Valid(data) || int64(len(data)) != body.Len() {
		t.Errorf("the reader fails (%v), or its %d bytes are not the %d of valid JSON", err, len(data), body.Len())
	}
}

func FuzzRead(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(sse(randomEvents(rand.New(rand.NewPCG(seed, 0)))...))
	}
	f.Fuzz(func(t *testing.T, stream string) {
		reply, _ := read(strings.NewReader(stream))
		// Whatever came, all that could be stored and sent back is sound.
		array := wire.Join(reply.Blocks)
		if !gjson.Valid(array) || !utf8.ValidString(array) || len(wire.Split(array)) != len(reply.Blocks) {
			t.Errorf("the blocks are %q", array)
		}
		wire.Without(reply.Blocks, wire.Unreplayable(reply.Blocks, reply.Stop))
	})
}

func BenchmarkRead(b *testing.B) {
	for _, deltas := range []int{5000, 50_000} {
		b.Run(fmt.Sprint(deltas), func(b *testing.B) {
			stream := sse(messageStart, start(0, `{"type":"text","text":""}`)) + strings.Repeat(sse(delta(0, "text", "text", `"経費\n\"x\""`)), deltas) + sse(stop(0), messageEnd, messageStop)
			b.SetBytes(int64(len(stream)))
			for b.Loop() {
				if _, err := read(strings.NewReader(stream)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
