package shirabe_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

var (
	treeCount = flag.Int("trees", 1000, "how many random agent trees to run")
	treeSeed  = flag.Uint64("tree-seed", 1, "the seed of the first random agent tree")
)

// tree is a random team of agents and the API that it talks to. Each reply is
// drawn from the seed and from its place in the tree, so that it does not depend
// on the order in which requests arrive.
type tree struct {
	seed     uint64
	faults   bool
	japanese bool

	mu       sync.Mutex
	attempts map[string]int
	// worst is the dearest request that the top run would have liked to make.
	worst float64
	// wrapUpLost is set if the top run's last attempt brought no whole reply.
	wrapUpLost bool
}

func (tr *tree) random(place string) *rand.Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(place))
	return rand.New(rand.NewPCG(tr.seed, h.Sum64()))
}

func (tr *tree) text(r *rand.Rand, most int) string {
	if tr.japanese {
		return strings.Repeat("経費\"の上限", 1+r.IntN(most)/6)
	}
	return strings.Repeat("some <words>", 1+r.IntN(most)/12)
}

func (tr *tree) reply(req *ct.Request) ct.Reply {
	place := fmt.Sprint(req.Task(), "/", req.Turn())
	tr.mu.Lock()
	tr.attempts[place]++
	r := tr.random(fmt.Sprint(place, "#", tr.attempts[place]))
	tr.mu.Unlock()

	blocks := []ct.Block{ct.Thinking(tr.text(r, 60))}
	if req.ToolChoice == "none" || req.Turn() > 0 && req.Task() != "top" && r.IntN(3) == 0 {
		blocks = append(blocks, ct.Text(tr.text(r, 100)))
	} else {
		delegates := len(req.Tools) > 1 && r.IntN(3) == 0
		for i := range 1 + r.IntN(4) {
			if name := fmt.Sprint(place, ".", i); delegates {
				blocks = append(blocks, ct.ToolUse("agent", `{"task":"`+name+`"}`))
			} else {
				blocks = append(blocks, ct.ToolUse("read", input(name)))
			}
		}
	}
	reply := ct.Turn(blocks...)
	if r.IntN(2) == 0 {
		reply = reply.UseAllTokens()
	}
	if r.IntN(3) == 0 {
		reply = reply.MissCache("unavailable")
	}
	if !tr.faults {
		return reply
	}
	switch r.IntN(20) {
	case 0:
		return ct.Fail(500)
	case 1:
		return reply.Cut()
	case 2:
		return reply.ErrorEvent("api_error")
	case 3:
		return reply.StopWith("max_tokens")
	}
	return reply
}

// TestTheCapHolds runs random teams until their money ends.
func TestTheCapHolds(t *testing.T) {
	var current *tree
	srv := serveFunc(t, func(r *ct.Request) ct.Reply { return current.reply(r) })
	srv.ForgetRequests()
	client := newClient(t, srv.URL)
	count := *treeCount
	if testing.Short() {
		count /= 10
	}
	var capped, fine, unanswered, subRuns int
	// What is left is in worst-case requests.
	leastShare, mostUncounted, mostUnbilled := 1.0, 0.0, 0.0
	for seed := *treeSeed; seed < *treeSeed+uint64(count); seed++ {
		current = &tree{seed: seed, attempts: map[string]int{}}
		before := srv.Bill().Dollars
		res, limit, charged := current.run(t, client)
		if res == nil {
			continue
		}
		bill := srv.Bill().Dollars - before
		if bill > limit || charged > limit || bill > charged+1e-9 {
			t.Fatalf("seed %d: the bill is $%v and $%v was charged, under a cap of $%v", seed, bill, charged, limit)
		}
		if !current.faults {
			sameDollars(t, fmt.Sprint("the cost with seed ", seed), res.Cost, bill)
		}
		subRuns += len(res.SubRuns)
		if res.Reason != "max_cost" {
			continue
		}
		capped++
		if res.Text == "" {
			// No money can be held back against an API that loses every wrap-up.
			unanswered++
			if !current.wrapUpLost {
				t.Errorf("seed %d: stopped at the cap with no answer", seed)
			}
			if slices.ContainsFunc(res.ToolCalls, func(c shirabe.ToolCall) bool { return c.Result == "" }) {
				t.Errorf("seed %d: the result has no answer and lacks what a tool returned", seed)
			}
		}
		if limit-charged >= 2*current.worst {
			t.Errorf("seed %d: left $%v of $%v, and a request costs $%v at worst", seed, limit-charged, limit, current.worst)
		}
		mostUncounted, mostUnbilled = max(mostUncounted, (limit-charged)/current.worst), max(mostUnbilled, (limit-bill)/current.worst)
		if current.worst < 0.15*limit {
			fine++
			if !current.faults {
				leastShare = min(leastShare, bill/limit)
			}
			// A cut stream counts for more than it is billed.
			if bill < 0.7*limit && !current.faults || charged < 0.7*limit {
				t.Errorf("seed %d: billed $%v and charged $%v of $%v", seed, bill, charged, limit)
			}
		}
	}
	t.Logf("%d trees with %d sub-agents below the top: %d stopped at the cap, %d of them with every wrap-up lost; %d had requests under 15%% of the cap, and the least billed of those with no faults used %.0f%%",
		count, subRuns, capped, unanswered, fine, 100*leastShare)
	t.Logf("at the cap, at most %.2f worst-case requests were left unspent; %.2f by the bill, which has only part of a cut stream", mostUncounted, mostUnbilled)
	if capped < count/2 || fine < count/25 || subRuns < count/2 {
		t.Error("the trees do not reach the cases that this test is for")
	}
}

// run returns the result, the cap, and what counted against it. The result is
// nil if the cap was too small to start.
func (tr *tree) run(t *testing.T, client *shirabe.Client) (res *shirabe.Result, limit, charged float64) {
	r := tr.random("setup")
	tr.faults, tr.japanese = r.IntN(2) == 0, r.IntN(2) == 0
	pick := r.IntN(3)
	model, outputPrice := []string{"claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-4-5"}[pick], []float64{10e-6, 20e-6, 5e-6}[pick]
	outputPrice *= models.USOnlyRate // as it is reserved
	maxTokens := 1500 + r.IntN(6000)
	limit = float64(maxTokens) * outputPrice * (2 + []float64{6, 12, 30}[r.IntN(3)]*r.Float64())
	read := tool("read", func(_ context.Context, in word) (string, error) {
		r := tr.random(in.Word)
		return tr.text(r, []int{200, 2000, 2000, 30_000}[r.IntN(4)]), nil
	}, shirabe.StartEarly())
	cfg := shirabe.Config{Model: model, MaxTokens: maxTokens, System: tr.text(r, 3000), Tools: tools(read), MaxTurns: 1000, NoCompact: true}
	for range r.IntN(3) {
		cfg.MaxCost = limit * (0.2 + r.Float64())
		sub, err := shirabe.New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		cfg.Tools = tools(read, sub.AsTool("agent", "Delegate."))
	}
	// The outer budget is never reached. It shows what was charged.
	cfg.Client, cfg.MaxCost, cfg.Budget = client, limit, shirabe.NewBudget(1000)
	cfg.Name = "top"
	cfg.Hooks.AfterRequest = func(_ context.Context, req shirabe.Request, _ shirabe.Spend, err error) {
		if req.Agent == "top" {
			tr.worst = max(tr.worst, req.Reserved+float64(maxTokens-req.MaxTokens)*outputPrice)
			tr.wrapUpLost = err != nil
		}
	}
	res, err := must(shirabe.New(cfg)).Run(t.Context(), "top")
	if res == nil {
		wantInvalid(t, err, "too small")
	} else if err != nil && !errors.Is(err, shirabe.ErrLimit) {
		t.Fatalf("seed %d: %v", tr.seed, err)
	}
	return res, limit, cfg.Budget.Spent()
}

func TestRunsShareABudget(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply { return busy(r).UseAllTokens() })
	shared := shirabe.NewBudget(2)
	team := shared.Sub(0.5)
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(echo), MaxTokens: 2000, Budget: shared})
	var wg sync.WaitGroup
	for i := range 12 {
		wg.Go(func() {
			budget := shared
			if i%2 == 0 {
				budget = team
			}
			if _, err := agent.Run(t.Context(), "Go.", shirabe.WithBudget(budget)); !errors.Is(err, shirabe.ErrMaxCost) {
				t.Errorf("run %d ended with %v", i, err)
			}
		})
	}
	wg.Wait()
	sameDollars(t, "what the budget counted", shared.Spent(), srv.Bill().Dollars)
	if shared.Spent() > 2 || shared.Spent() < 1.7 || team.Spent() > 0.5 {
		t.Errorf("spent $%v of $2, and $%v of the team's $0.50", shared.Spent(), team.Spent())
	}
}

func TestRunsWaitForMoneyThatIsOnlyReserved(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return thinkCall("read", "")
		}
		return ct.Say(fmt.Sprint(len(r.ToolResults()[0].Text)))
	})
	read := tool("read", func(context.Context, word) (string, error) { return prose(2000), nil })
	// Each request would like to reserve over a quarter of this.
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(read), Budget: shirabe.NewBudget(1.5)})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if res, err := agent.Run(t.Context(), "Go."); err != nil || res.Text != "8000" {
				t.Errorf("got %q, %v", res.Text, err)
			}
		})
	}
	wg.Wait()
}

// withinReservations fails the test if a request costs more than was reserved.
func withinReservations(t *testing.T) shirabe.Hooks {
	return shirabe.Hooks{AfterRequest: func(_ context.Context, r shirabe.Request, s shirabe.Spend, _ error) {
		if s.Cost > r.Reserved {
			t.Errorf("turn %d cost $%v, and $%v was reserved", r.Turn, s.Cost, r.Reserved)
		}
	}}
}

func TestTheCapHoldsAtTheUSOnlyRate(t *testing.T) {
	srv := serve(t, ct.Say("Done.").UseAllTokens())
	client, armed := tampering(t, srv, `"model":`, `"inference_geo":"us","model":`)
	armed.Store(true)
	res := ran(newAgent(t, srv, shirabe.Config{Client: client, MaxCost: 0.1}).Run(t.Context(), "Go.")).done(t, "Done.")
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	if res.Cost > 0.1 {
		t.Errorf("spent $%v of $0.10", res.Cost)
	}
}

func TestThinkingThatOneModelLeavesOutIsReservedForTheNext(t *testing.T) {
	srv := serveFunc(t, func(*ct.Request) ct.Reply {
		return ct.Turn(ct.Thinking(prose(3000)), ct.Text("Done.")).UseAllTokens()
	})
	cfg := shirabe.Config{Model: "claude-haiku-4-5", MaxTokens: 3100, Display: shirabe.DisplayOmitted, Hooks: withinReservations(t)}
	conv := newAgent(t, srv, cfg).NewConversation()
	for range 5 {
		ran(conv.Run(t.Context(), "Go.")).done(t, "Done.")
	}
	if err := conv.Steer(shirabe.Steering{Model: "claude-sonnet-5-6"}); err != nil {
		t.Fatal(err)
	}
	ran(conv.Run(t.Context(), "Go.")).done(t, "Done.")
}

func TestTheWorkOutlivesEveryLostWrapUp(t *testing.T) {
	var mended atomic.Bool
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		switch {
		case mended.Load():
			return ct.Say("From " + r.ToolResults()[0].Text)
		case r.ToolChoice == "none":
			return ct.Turn(ct.Thinking("Let me sum up."), ct.Break(), ct.Text("Lost.")).Cut()
		}
		return thinkCall("count", fmt.Sprint(r.Turn())).UseAllTokens()
	})
	count, calls := counter("count")
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(count), MaxTokens: 2000, MaxCost: 0.15})
	res := ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	made := calls.Load()
	if res.Text != "" || made < 2 || len(res.Thinking) != int(made) || res.ToolCalls[made-1].Result != fmt.Sprint(made) {
		t.Fatalf("after %d calls, the result is %+v", made, res)
	}
	mended.Store(true)
	ran(res.Conversation().Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{MaxCost: 1}))).done(t, fmt.Sprint("From ", made))
	equal(t, "the calls after resuming", calls.Load(), made)
}

func TestSpendIsRestoredOnResume(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Task() == "Go." && r.Turn() == 0 {
			return think(ct.ToolUse("agent", `{"task":"sub"}`))
		}
		return busy(r).UseAllTokens()
	})
	sub := must(shirabe.New(shirabe.Config{Tools: tools(echo), MaxTokens: 2000, MaxTurns: 8}))
	cfg := shirabe.Config{Tools: tools(echo, sub.AsTool("agent", "")), MaxTokens: 2000, MaxCost: 0.4, Journal: shirabe.NewMemoryJournal()}
	res := ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	sent := len(srv.Requests())
	cfg.MaxCost = 100 // a run keeps its own
	ran(newAgent(t, srv, cfg).Resume(t.Context(), res.ID)).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	equal(t, "the requests with no higher cap", len(srv.Requests()), sent)
	res = ran(newAgent(t, srv, cfg).Resume(t.Context(), res.ID, shirabe.WithLimits(shirabe.Limits{MaxCost: 0.7}))).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	if res.Cost > 0.7 || res.Cost < 0.5 {
		t.Errorf("spent $%v of $0.70", res.Cost)
	}
}

// flakyLedger is a ledger of the user's own, with no limit.
type flakyLedger struct {
	held, spent float64
	down        error
}

func (l *flakyLedger) Reserve(_ context.Context, _, most float64) (float64, error) {
	if l.down != nil {
		return 0, l.down
	}
	l.held += most
	return most, nil
}

func (l *flakyLedger) Settle(_ context.Context, freed, spent float64) error {
	l.held, l.spent = l.held-freed, l.spent+spent
	return nil
}

func TestOwnLedger(t *testing.T) {
	ledger := new(flakyLedger)
	srv := serve(t, thinkCall("echo", ""), ct.Say("Done."))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(echo), Budget: shirabe.BudgetOn(ledger)})
	ran(agent.Run(t.Context(), "Go.")).done(t, "Done.")
	sameDollars(t, "what was spent", ledger.spent, srv.Bill().Dollars)
	sameDollars(t, "what is still held", ledger.held, 0)
	ledger.down = errors.New("the database is down")
	ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusFailed, ledger.down)
	equal(t, "the requests", len(srv.Requests()), 2)
}

// A run that has reached its own cap gains nothing from the settlements of
// others, and on a busy budget there is always one to wait for.
func TestRunAtItsOwnCapDoesNotWaitForOthers(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}), make(chan struct{})
	api := ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		if r.LastText() == "slow" {
			close(asked)
			return ct.Turn(ct.Hold(release), ct.Text("Done."))
		}
		return ct.Say("Done.")
	})
	defer api.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: api.URL, APIKey: "test", Budget: shirabe.NewBudget(1000)})
	if err != nil {
		t.Fatal(err)
	}
	c := agent.NewConversation()
	if _, err := c.Run(t.Context(), "first"); err != nil {
		t.Fatal(err)
	}
	slow := make(chan error)
	go func() { _, err := agent.Run(t.Context(), "slow"); slow <- err }()
	<-asked

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if _, err := c.Run(ctx, "second", shirabe.WithLimits(shirabe.Limits{MaxCost: 0.001})); !errors.Is(err, shirabe.ErrMaxCost) {
		t.Errorf("got %v, want the run to stop at its cap", err)
	}
	close(release)
	if <-slow != nil {
		t.Error("the other run failed")
	}
}

// hoardedLedger has nothing more to give after so many bills, and another
// process that never settles.
type hoardedLedger struct{ bills int }

func (l *hoardedLedger) Reserve(_ context.Context, least, most float64) (float64, error) {
	if l.bills > 0 {
		return most, nil
	} else if least > 0 {
		return 0, shirabe.ErrMaxCost
	}
	return 0, nil
}

func (l *hoardedLedger) Settle(_ context.Context, _, spent float64) error {
	if spent > 0 {
		l.bills--
	}
	return nil
}

func (*hoardedLedger) Expect(context.Context, float64) (bool, error) { return true, nil }

func TestASideEffectIsStoredWithoutWaitingForMoney(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	pay := tool("pay", func(context.Context, word) (string, error) { return prose(60), nil })
	srv := serve(t, thinkCall("echo", ""), thinkCall("pay", ""))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(echo, pay), Budget: shirabe.BudgetOn(&hoardedLedger{bills: 2})})
	for ev := range agent.Stream(ctx, "Go.") {
		if end, ok := ev.(shirabe.ToolEnd); ok && end.Name == "pay" && ctx.Err() == nil {
			return
		}
	}
	t.Error("the result was not stored until the run was cancelled")
}
