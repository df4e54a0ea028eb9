package shirabe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/shared"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

type recordedExchange struct {
	Request struct {
		Method, Path string
		Body         json.RawMessage
	}
	Response struct {
		Status  int
		Headers map[string]string
		Body    string
	}
}

// replayer serves one recorded response to every request of a real client.
type replayer struct {
	client   *Client
	exchange recordedExchange
}

func newReplayer(t *testing.T, x recordedExchange) replayer {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for name, value := range x.Response.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(x.Response.Status)
		_, _ = io.WriteString(w, x.Response.Body)
	}))
	t.Cleanup(srv.Close)
	c, err := NewClient(ClientConfig{BaseURL: srv.URL, APIKey: "dummy", MaxRetries: -1})
	if err != nil {
		t.Fatal(err)
	}
	return replayer{c, x}
}

// heard is a listener that keeps the text.
type heard struct{ text, thinking strings.Builder }

func (*heard) Begin()              {}
func (h *heard) Text(s string)     { h.text.WriteString(s) }
func (h *heard) Thinking(s string) { h.thinking.WriteString(s) }
func (*heard) Block(wire.Block)    {}

// TestRecordings replays real traffic. What each response should give is worked
// out with the official SDK, which shares no code with our reader.
func TestRecordings(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(shared.Path(t, "recordings"), "*.json"))
	counts := map[string]int{}
	for _, path := range paths {
		var rec struct {
			Tags      []string
			Exchanges []recordedExchange
		}
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &rec) != nil {
			t.Fatalf("%s cannot be read: %v", path, err)
		}
		if slices.Contains(rec.Tags, "not-claude") {
			continue
		}
		counts["recordings"]++
		t.Run(filepath.Base(path), func(t *testing.T) {
			for i, x := range rec.Exchanges {
				r := newReplayer(t, x)
				route, _, _ := strings.Cut(x.Request.Path, "?")
				body := gjson.Parse(x.Response.Body)
				switch {
				case x.Response.Status != http.StatusOK || strings.HasPrefix(x.Response.Body, "event: error"):
					r.checkError(t)
					counts["errors"]++
				case route == "/v1/messages":
					reply := r.checkReply(t)
					counts["replies"]++
					if i+1 < len(rec.Exchanges) {
						counts[checkEcho(t, reply, x, rec.Exchanges[i+1])]++
					}
				case route == "/v1/messages/count_tokens":
					if n, err := r.client.countTokens(t.Context(), "m", wire.Text("x")); err != nil || n != int(body.Get("input_tokens").Int()) {
						t.Errorf("counted %d, %v; want %s", n, err, body.Raw)
					}
					counts["token counts"]++
				case strings.HasPrefix(route, "/v1/models/"):
					if m := r.client.model(t.Context(), "unlisted"); !m.Estimated || m.MaxOutput == 0 || len(r.client.described) != 1 {
						t.Errorf("learnt %+v from %s", m, body.Raw)
					}
					counts["model look-ups"]++
				case strings.HasSuffix(route, "/results"):
					for line := range strings.Lines(x.Response.Body) {
						if message := gjson.Get(line, "result.message"); message.Exists() {
							x.Response.Body, x.Response.Headers = message.Raw, map[string]string{"content-type": "application/json"}
							newReplayer(t, x).checkReply(t)
							counts["replies in batches"]++
						}
					}
				default:
					counts["calls that shirabe does not make"]++
				}
			}
		})
	}
	t.Log(counts)
	if counts["replies"] < 150 || counts["errors"] < 10 || counts["echoes that agree"] < 40 {
		t.Error("too few exchanges were checked")
	}
}

func (r replayer) post(t *testing.T, l wire.Listener) (*wire.Reply, error) {
	body, _ := (&wire.Request{History: []wire.Part{{Role: wire.User, Content: wire.Join([]wire.Block{wire.Text("x")})}}}).Body()
	return r.client.api.Send(t.Context(), api.Message{Body: body, IdleTimeout: time.Minute, Listener: l, OnHeader: func(http.Header, bool) {}})
}

func (r replayer) checkError(t *testing.T) {
	t.Helper()
	res := r.exchange.Response
	_, err := r.post(t, new(heard))
	got, ok := errors.AsType[*APIError](err)
	want := gjson.Get(strings.TrimPrefix(res.Body, "event: error\ndata: "), "error")
	retry := res.Headers["x-should-retry"] != "false" && slices.Contains([]string{"rate_limit_error", "overloaded_error"}, want.Get("type").Str)
	if !ok || got.Status != res.Status || got.Type != want.Get("type").Str || got.Message != strings.Join(strings.Fields(want.Get("message").Str), " ") || api.Retryable(err) != retry {
		t.Errorf("got %#v, want status %d, %s and retry %v", err, res.Status, want.Raw, retry)
	}
}

// expected returns the message as the SDK reads it.
func (r replayer) expected(t *testing.T) (m anthropic.BetaMessage) {
	t.Helper()
	body := r.exchange.Response.Body
	if strings.HasPrefix(strings.TrimSpace(body), "{") {
		if err := json.Unmarshal([]byte(body), &m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	res := &http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	stream := ssestream.NewStream[anthropic.BetaRawMessageStreamEventUnion](ssestream.NewDecoder(res), nil)
	defer stream.Close()
	for stream.Next() {
		if err := m.Accumulate(stream.Current()); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (r replayer) checkReply(t *testing.T) *wire.Reply {
	t.Helper()
	h, want := new(heard), r.expected(t)
	got, err := r.post(t, h)
	if err != nil {
		t.Fatal(err)
	}
	if got.ID != want.ID || got.Model != want.Model || got.Stop != string(want.StopReason) || got.Container != want.Container.ID ||
		got.Category != gjson.Get(want.RawJSON(), "stop_details.category").Str {
		t.Errorf("got %s from %s, stopped by %s %s; want %.300s", got.ID, got.Model, got.Stop, got.Category, want.RawJSON())
	}
	var blocks []string
	var text, thinking string
	for _, b := range want.Content {
		blocks, text, thinking = append(blocks, b.RawJSON()), text+b.Text, thinking+b.Thinking
	}
	if diff := cmp.Diff(gjson.Parse("["+strings.Join(blocks, ",")+"]").Value(), gjson.Parse(wire.Join(got.Blocks)).Value()); diff != "" {
		t.Errorf("the blocks differ (-SDK +ours):\n%s", diff)
	}
	if h.text.String() != text || h.thinking.String() != thinking {
		t.Errorf("streamed %q and %q, want %q and %q", &h.text, &h.thinking, text, thinking)
	}

	usage, dollars := expectedBill(want)
	if got := usageOf(got.Usage); got != usage {
		t.Errorf("the usage is %+v, want %+v", got, usage)
	}
	if got := got.Usage.Bill(models.Builtin(), got.Model).Cost; fmt.Sprintf("%.9f", got) != fmt.Sprintf("%.9f", dollars) {
		t.Errorf("the cost is $%v, want $%v", got, dollars)
	}
	r.checkRun(t, got, text, usage)
	return got
}

// expectedBill applies the published formula to the SDK's reading of the usage.
func expectedBill(m anthropic.BetaMessage) (sum Usage, dollars float64) {
	usage := gjson.Get(m.RawJSON(), "usage")
	calls := usage.Get("iterations").Array()
	if len(calls) == 0 {
		calls = []gjson.Result{usage}
	}
	for _, c := range calls {
		n := func(path string) int { return int(c.Get(path).Int()) }
		model, _ := models.Lookup(m.Model)
		if c.Get("model").Exists() {
			model, _ = models.Lookup(c.Get("model").Str)
		}
		u := Usage{InputTokens: n("input_tokens"), CacheReadTokens: n("cache_read_input_tokens"), CacheWriteTokens: n("cache_creation_input_tokens"), OutputTokens: n("output_tokens")}
		input := float64(u.InputTokens) + 1.25*float64(u.CacheWriteTokens) + 0.75*float64(n("cache_creation.ephemeral_1h_input_tokens"))
		dollars += (input*model.Price.Input + float64(u.CacheReadTokens)*model.Price.CacheRead + float64(u.OutputTokens)*model.Price.Output) / 1e6
		sum = sum.Add(u)
	}
	if usage.Get("service_tier").Str == "batch" {
		dollars /= 2
	}
	sum.ThinkingTokens, sum.WebSearches = int(m.Usage.OutputTokensDetails.ThinkingTokens), int(m.Usage.ServerToolUse.WebSearchRequests)
	return sum, dollars + 0.01*float64(sum.WebSearches)
}

// checkRun gives the response to a whole agent, for one request.
func (r replayer) checkRun(t *testing.T, reply *wire.Reply, text string, usage Usage) {
	t.Helper()
	agent, err := New(Config{Client: r.client, MaxTurns: 1, MaxCost: 100})
	if err != nil {
		t.Fatal(err)
	}
	res, _ := agent.Run(t.Context(), "x")
	if step := res.Steps[1]; step.Stop != reply.Stop || step.Spend.Usage != usage || reply.Stop == "end_turn" && res.Text != text {
		t.Errorf("the run's first reply is %+v and its text %q", step, res.Text)
	}
}

// checkEcho compares the turn that we would send back with the one that the
// recorded client sent, if the next request carries the conversation on.
func checkEcho(t *testing.T, reply *wire.Reply, asked, next recordedExchange) string {
	t.Helper()
	before, after := gjson.GetBytes(asked.Request.Body, "messages").Array(), gjson.GetBytes(next.Request.Body, "messages").Array()
	if len(before) == 0 || len(after) <= len(before) || after[len(before)].Get("role").Str != "assistant" || essence(before[0].Get("content")) != essence(after[0].Get("content")) {
		return "replies with no follow-up"
	}
	ours := wire.Without(reply.Blocks, wire.Unreplayable(reply.Blocks, reply.Stop))
	theirs := essence(after[len(before)].Get("content"))
	if essence(gjson.Parse(wire.Join(ours))) == theirs {
		return "echoes that agree"
	}
	// Some clients leave out what they have no type for.
	known := slices.DeleteFunc(slices.Clone(ours), func(b wire.Block) bool {
		return b.Type != wire.TypeText && !strings.Contains(theirs, "\x00"+b.Type+" ")
	})
	if diff := cmp.Diff(theirs, essence(gjson.Parse(wire.Join(known)))); diff != "" {
		t.Errorf("the turn sent back differs (-recorded +ours):\n%s", diff)
	}
	t.Log("the recorded client left blocks out")
	return "echoes that agree but for blocks which the recorded client lost"
}

// essence is the content of a message, less what clients are free to respell:
// white space, the division of text into blocks, key order, and fields that are optional.
func essence(content gjson.Result) string {
	if content.Type == gjson.String {
		return squeeze(content.Str)
	}
	var out strings.Builder
	for _, b := range content.Array() {
		if kind := b.Get("type").Str; kind == wire.TypeText {
			// One client sends a placeholder where we leave a blank block out.
			out.WriteString(squeeze(strings.TrimPrefix(b.Get("text").Str, "[empty string]")))
		} else {
			fields, _ := json.Marshal(b.Get("[id,name,input,thinking,signature,data,tool_use_id,content.#.encrypted_content,content.stdout,content.url]").Value())
			fmt.Fprintf(&out, "\x00%s %s\n", kind, fields)
		}
	}
	return out.String()
}
