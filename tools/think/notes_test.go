package think_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/tools/think"
)

const readAll = `{"action":"read"}`

func write(topic, text string) string {
	return fmt.Sprintf(`{"action":"write","topic":%q,"text":%q}`, topic, text)
}

func texts(result string) (all []string) {
	for _, text := range gjson.Get(result, "items.#.text").Array() {
		all = append(all, text.Str)
	}
	return all
}

// notebook returns a function that makes notes calls, all in one reply. Each use
// is a new message to a new agent, so the notebook comes from the journal.
func notebook(t *testing.T) func(inputs ...string) shirabe.ToolCall {
	var next atomic.Pointer[claudetest.Reply]
	srv := watch(t, claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply {
		if reply := next.Swap(nil); reply != nil {
			return *reply
		}
		return claudetest.Say("Done.")
	}))
	cfg := shirabe.Config{Journal: shirabe.NewMemoryJournal(), Tools: []shirabe.Tool{think.Notes()}, MaxToolCalls: 2000, MaxCost: 100, NoCompact: true}
	id := must(newAgent(srv, cfg).Run(t.Context(), "Begin.")).ID
	return func(inputs ...string) shirabe.ToolCall {
		var reply claudetest.Reply
		for _, input := range inputs {
			reply.Blocks = append(reply.Blocks, claudetest.ToolUse("notes", input))
		}
		next.Store(&reply)
		calls := must(newAgent(srv, cfg).Conversation(id).Run(t.Context(), "Go on.")).ToolCalls
		return calls[len(calls)-1]
	}
}

func TestNotesActions(t *testing.T) {
	call := notebook(t)
	for _, tt := range []struct{ input, want string }{
		{readAll, `{"total":0,"items":[]}`},
		{write("Price", "A-100 is ¥980"), "Saved."},
		{write("在庫", "東京の倉庫にｹｰﾌﾞﾙが12本"), "Saved."},
		{write(" ＰＲＩＣＥ ", `now <900> "net"`), "Saved."},
		{`{"action":"list"}`, `{"total":2,"items":[{"topic":"Price","notes":2},{"topic":"在庫","notes":1}]}`},
		{`{"action":"read","topic":"price","offset":1}`, `{"total":2,"items":[{"topic":"ＰＲＩＣＥ","text":"now <900> \"net\""}]}`},
		{`{"action":"search","query":"ケーブル　在庫"}`, `{"total":1,"items":[{"topic":"在庫","text":"東京の倉庫にｹｰﾌﾞﾙが12本"}]}`},
		{`{"action":"search","query":"ケーブル price"}`, `{"total":0,"items":[]}`},
	} {
		if got := call(tt.input); got.Result != tt.want || got.IsError {
			t.Errorf("%s\ngot  %s\nwant %s", tt.input, got.Result, tt.want)
		}
	}
	for input, want := range map[string]string{
		write("", "x"):                        "both a topic and a text",
		write(strings.Repeat("題", 101), "x"):  "limit is 100",
		write("x", strings.Repeat("あ", 4001)): "has 4001 characters",
		`{"action":"search"}`:                 "needs a query",
		`{"action":"read","offset":-1}`:       "out of range",
		`{"action":"list","offset":3}`:        "out of range",
		`{"action":"erase"}`:                  "schema",
	} {
		if got := call(input); !got.IsError || !strings.Contains(got.Result, want) {
			t.Errorf("got %q, want an error with %q", got.Result, want)
		}
	}
	if got := texts(call(readAll).Result); len(got) != 3 {
		t.Errorf("refused notes came back from the journal: %q", got)
	}
}

func TestRunsDoNotShareNotes(t *testing.T) {
	srv := watch(t, claudetest.NewServer(
		claudetest.Call("notes", write("card", "4242")), claudetest.Say("Saved."), claudetest.Call("notes", readAll), claudetest.Say("Nothing.")))
	agent := newAgent(srv, shirabe.Config{Journal: shirabe.NewMemoryJournal(), Tools: []shirabe.Tool{think.Notes()}})
	must(agent.Run(t.Context(), "One customer."))
	must(agent.Run(t.Context(), "Another."))
	if got := srv.LastToolResult(); got != `{"total":0,"items":[]}` {
		t.Errorf("the second run sees %s", got)
	}
}

func TestNotesAreBounded(t *testing.T) {
	call := notebook(t)
	call(slices.Repeat([]string{write("long", strings.Repeat("あ", 4000))}, 3)...)
	first := call(readAll).Result
	rest := call(`{"action":"read","offset":` + gjson.Get(first, "next_offset").Raw + `}`).Result
	if len(texts(first)) != 2 || len(texts(rest)) != 1 || gjson.Get(rest, "next_offset").Exists() {
		t.Errorf("pages of %d and %d notes, want 2 and 1", len(texts(first)), len(texts(rest)))
	}
	call(slices.Repeat([]string{write("a", "b")}, 1000)...)
	if got := call(write("a", "b")); !got.IsError || !strings.Contains(got.Result, "full at 1000") {
		t.Errorf("one note too many gave %q", got.Result)
	}
	if got := call(`{"action":"read","topic":"a"}`).Result; gjson.Get(got, "total").Int() != 997 || len(texts(got)) != 50 {
		t.Errorf("total %d, with %d on the page", gjson.Get(got, "total").Int(), len(texts(got)))
	}
}

// frail is a journal that takes only so many commits, as if its process had then
// been killed.
type frail struct {
	shirabe.Journal
	left *atomic.Int64
}

type frailLease struct {
	shirabe.Lease
	left *atomic.Int64
}

var errKilled = errors.New("killed")

func (j frail) Create(ctx context.Context, first shirabe.Commit) (shirabe.Lease, error) {
	if j.left.Load() < 0 {
		return nil, errKilled
	}
	lease, err := j.Journal.Create(ctx, first)
	return frailLease{lease, j.left}, err
}

func (l frailLease) Append(ctx context.Context, c shirabe.Commit) error {
	if l.left.Add(-1) < 0 {
		return errKilled
	}
	return l.Lease.Append(ctx, c)
}

// Four sub-agents write at once, and the run dies after each commit in turn.
func TestNotesSurviveACrash(t *testing.T) {
	workers := []string{"a", "b", "c", "d"}
	srv := watch(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		var reply claudetest.Reply
		switch task, turn := r.Task(), r.Turn(); {
		case task == "Lead." && turn == 0:
			reply.Blocks = append(reply.Blocks, claudetest.ToolUse("notes", write("plan", "plan")))
			for _, w := range workers {
				reply.Blocks = append(reply.Blocks, claudetest.ToolUse("worker", `{"task":"`+w+`"}`))
			}
			return reply
		case task == "Lead." && turn == 1:
			return claudetest.Call("notes", readAll)
		case task == "Lead.":
			return claudetest.Say(r.ToolResults()[0].Text)
		case turn == 0:
			return claudetest.Turn(claudetest.ToolUse("notes", write("found", task+"1")), claudetest.ToolUse("notes", write("found", task+"2")))
		}
		return claudetest.Say("Done.")
	}))
	srv.ForgetRequests()
	client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, APIKey: "dummy"}))
	lead := func(j shirabe.Journal) *shirabe.Agent {
		worker := must(shirabe.New(shirabe.Config{Name: "worker", Tools: []shirabe.Tool{think.Notes()}}))
		return must(shirabe.New(shirabe.Config{Client: client, Journal: j, MaxCost: 100, Tools: []shirabe.Tool{think.Notes(), worker.AsTool("worker", "Delegate.")}}))
	}
	for commits, crashed := int64(0), true; crashed; commits++ {
		j := frail{shirabe.NewMemoryJournal(), new(atomic.Int64)}
		j.left.Store(commits)
		talk := lead(j).NewConversation()
		res, err := talk.Run(t.Context(), "Lead.")
		crashed = err != nil
		if crashed {
			res, err = lead(j.Journal).Resume(t.Context(), talk.ID())
		} else if commits < 20 {
			t.Fatalf("the run needed only %d commits", commits)
		}
		if err != nil {
			t.Fatalf("after %d commits: %v", commits, err)
		}
		got := slices.Sorted(slices.Values(texts(res.Text)))
		if strings.Join(got, " ") != "a1 a2 b1 b2 c1 c2 d1 d2 plan" || strings.Count(res.Text, `"by":"worker"`) != 8 {
			t.Fatalf("after %d commits the notebook is %s", commits, res.Text)
		}
	}
}

// unreadable is a journal whose next read fails once it is armed.
type unreadable struct {
	shirabe.Journal
	armed *atomic.Bool
}

func (j unreadable) Entries(ctx context.Context, id string) iter.Seq2[shirabe.Entry, error] {
	if j.armed.Swap(false) {
		return func(yield func(shirabe.Entry, error) bool) { yield(shirabe.Entry{}, errors.New("disk busy")) }
	}
	return j.Journal.Entries(ctx, id)
}

func TestNotesAreNotTakenForEmptyWhenTheJournalFails(t *testing.T) {
	j := unreadable{shirabe.NewMemoryJournal(), new(atomic.Bool)}
	srv := watch(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		j.armed.Store(r.Turn() == 2)
		read, done := claudetest.Call("notes", readAll), claudetest.Say("Done.")
		return []claudetest.Reply{claudetest.Call("notes", write("a", "kept")), done, read, read, done}[r.Turn()]
	}))
	talk := newAgent(srv, shirabe.Config{Journal: j, Tools: []shirabe.Tool{think.Notes()}}).NewConversation()
	must(talk.Run(t.Context(), "Write."))
	calls := must(talk.Run(t.Context(), "Read.")).ToolCalls
	if !strings.Contains(calls[1].Result, "try again") || !slices.Equal(texts(calls[2].Result), []string{"kept"}) {
		t.Errorf("got %q, then %q", calls[1].Result, calls[2].Result)
	}
}
