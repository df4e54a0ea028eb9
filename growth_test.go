package shirabe_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestATurnAllocatesNoMoreAsHistoryGrows(t *testing.T) {
	const turns, sample = 500, 50
	// This API reads no request, since its allocations are counted too.
	var replies atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type":"message","id":"msg_%d","role":"assistant","stop_reason":"tool_use","usage":{"input_tokens":9,"output_tokens":9},
			"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"echo","input":{"word":"%[1]d"}}]}`, replies.Add(1))
	}))
	defer api.Close()

	var counts []uint64
	var before uint64
	count := func(context.Context, shirabe.Request) error {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		counts, before = append(counts, m.Mallocs-before), m.Mallocs
		return nil
	}
	agent := newAgent(t, nil, shirabe.Config{Client: newClient(t, api.URL), Tools: tools(echo), MaxTurns: turns, Hooks: shirabe.Hooks{BeforeRequest: count}})
	ran(agent.Run(t.Context(), "Go on.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)

	median := func(counts []uint64) uint64 { return slices.Sorted(slices.Values(counts))[len(counts)/2] }
	early, late := median(counts[:sample]), median(counts[turns-sample:])
	t.Logf("%d allocations in an early turn, %d in a late one", early, late)
	if late > early+early/10 {
		t.Error("a turn allocates more when the history is longer")
	}
}

// countingJournal counts the entries that are read.
type countingJournal struct {
	shirabe.Journal
	read atomic.Int64
}

func (j *countingJournal) Entries(ctx context.Context, id string) iter.Seq2[shirabe.Entry, error] {
	return j.EntriesFrom(ctx, id, 0)
}

func (j *countingJournal) EntriesFrom(ctx context.Context, id string, seq int) iter.Seq2[shirabe.Entry, error] {
	return func(yield func(shirabe.Entry, error) bool) {
		for e, err := range j.Journal.(shirabe.TailReader).EntriesFrom(ctx, id, seq) {
			j.read.Add(1)
			if !yield(e, err) {
				return
			}
		}
	}
}

func TestAMessageReadsNoMoreAsAChatGrows(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Task() == "Again." && len(r.ToolResults()) == 0 {
			return think(ct.ToolUse("worker", `{"task":"Help."}`))
		}
		return think(ct.Text("Done."))
	})
	journal := &countingJournal{Journal: shirabe.NewMemoryJournal()}
	pass := func(context.Context, *shirabe.Result) (shirabe.Verdict, error) { return shirabe.Verdict{}, nil }
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{})), Journal: journal, Check: pass}).NewConversation()
	var reads []int64
	for range 10 {
		journal.read.Store(0)
		res := ran(chat.Run(t.Context(), "Again.")).done(t, "Done.")
		reads = append(reads, journal.read.Load())
		wantAsStored(t, journal, res)
		// The lists are the caller's, so this must not show in the next result.
		clear(res.Steps)
		clear(res.ToolCalls)
		clear(res.Thinking)
		clear(res.SubRuns[0].Steps)
	}
	equal(t, "the number of entries read for the tenth message", reads[9], reads[1])
}

func wantAsStored(t *testing.T, j shirabe.Journal, res *shirabe.Result) {
	t.Helper()
	if diff := cmp.Diff(must(shirabe.ReadResult(t.Context(), j, res.ID)), res, cmpopts.IgnoreUnexported(shirabe.Result{})); diff != "" {
		t.Errorf("the result is not the journal's:\n%s", diff)
	}
}

func TestAChatTakesInWhatAnotherProcessAdded(t *testing.T) {
	for name, journal := range map[string]shirabe.Journal{
		"read from the middle": shirabe.NewMemoryJournal(),
		"read from the start":  struct{ shirabe.Journal }{shirabe.NewMemoryJournal()},
	} {
		t.Run(name, func(t *testing.T) {
			seen := tool("seen", func(ctx context.Context, _ word) (string, error) {
				call := shirabe.CallFrom(ctx)
				return fmt.Sprint(call.KnownURL("https://example.com/1") != "", call.KnownURL("https://example.com/2") != "", call.AfterPrivate), nil
			})
			srv := serve(t, think(ct.Text("One.")), think(ct.Text("Two.")), thinkCall("seen", ""), think(ct.Text("Three.")))
			cfg := shirabe.Config{System: prose(2000), Tools: tools(seen), Journal: journal}
			here := newAgent(t, srv, cfg).NewConversation()
			first := ran(here.Run(t.Context(), "See https://example.com/1")).done(t, "One.")
			equal(t, "SawPrivate before the attachment", first.SawPrivate, false)
			there := newAgent(t, srv, cfg).Conversation(here.ID())
			ran(there.Run(t.Context(), "See https://example.com/2", shirabe.Attach(shirabe.Attachment{Data: []byte("secret")}))).done(t, "Two.")
			res := ran(here.Run(t.Context(), "And?")).done(t, "Three.")
			equal(t, "what the run has seen", srv.LastToolResult(), "true true true")
			equal(t, "SawPrivate", res.SawPrivate, true)
			sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
			wantEachExtendsTheLast(t, srv)
			wantAsStored(t, journal, res)
		})
	}
}

func TestAResultSharesNothingWithItsConversation(t *testing.T) {
	look := shirabe.NewTool("look", "", func(ctx context.Context, _ word) (shirabe.ToolResult, error) {
		customer, err := shirabe.Data[string](ctx)
		return shirabe.ToolResult{Record: []byte(`"noted"`), Sources: []shirabe.Source{{Location: "a.txt", Passages: []string{customer}}}}, err
	}, shirabe.NeedsApproval())
	srv := serve(t, thinkCall("look", "a"), think(ct.Text("One.")), thinkCall("look", "b"), think(ct.Text("Two.")))
	approve := func(context.Context, shirabe.Pending) (shirabe.Decision, error) {
		return shirabe.Decision{Approve: true}, nil
	}
	journal := shirabe.NewMemoryJournal()
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(look), Approve: approve, Journal: journal}).NewConversation()
	res := ran(chat.Run(t.Context(), "Go.", shirabe.WithData("alice"))).done(t, "One.")

	copy(res.Data, `"carol"`)
	clear(res.ToolCalls[0].Input)
	clear(res.ToolCalls[0].Record)
	clear(res.Sources[0].Passages)
	for _, step := range res.Steps {
		if step.Spend != nil {
			step.Spend.Cost = 0
		}
		if step.Decision != nil {
			step.Decision.Approve = false
		}
	}
	res = ran(chat.Run(t.Context(), "Again.")).done(t, "Two.")
	contains(t, "the customer that the tool saw", srv.LastToolResult(), "alice")
	wantAsStored(t, journal, res)
}

// eagerJournal frees a run in the commit that finishes it, as a worker's does,
// and lets someone else at it at once.
type eagerJournal struct {
	shirabe.Journal
	freed func(runID string)
}

func (j eagerJournal) Create(ctx context.Context, c shirabe.Commit) (shirabe.Lease, error) {
	lease, err := j.Journal.Create(ctx, c)
	return eagerLease{lease, j.freed}, err
}

type eagerLease struct {
	shirabe.Lease
	freed func(runID string)
}

func (l eagerLease) Append(ctx context.Context, c shirabe.Commit) error {
	err := l.Lease.Append(ctx, c)
	if c.Run.Status == shirabe.StatusDone {
		l.Release()
		l.freed(c.Run.ID)
	}
	return err
}

func TestAResultIsNotThatOfTheNextMessage(t *testing.T) {
	srv := serve(t, ct.Say("One."), ct.Say("Two."))
	journal := shirabe.NewMemoryJournal()
	other := newAgent(t, srv, shirabe.Config{Journal: journal})
	eager := eagerJournal{journal, func(id string) { ran(other.Conversation(id).Run(t.Context(), "Second.")).done(t, "Two.") }}
	ran(newAgent(t, srv, shirabe.Config{Journal: eager}).Run(t.Context(), "First.")).done(t, "One.")
}
