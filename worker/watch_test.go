package worker

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
)

// follower writes down what a watch brings, with [gap] and [reset] in their places.
type follower struct {
	t      testing.TB
	watch  *Watch
	text   string
	last   Delta
	stored int
}

func (n *node) follow(id string) *follower {
	return &follower{t: n.t, watch: n.Watch(n.t.Context(), id)}
}

func (f *follower) next() {
	f.t.Helper()
	select {
	case <-f.watch.Ready():
	case <-time.After(longWait):
		f.t.Fatalf("nothing more came after %.200q", f.text)
	}
	change := f.watch.Take()
	if change.Stored {
		f.stored++
	}
	for _, f.last = range change.Live {
		f.text += f.last.Text
		if f.last.Kind == DeltaGap || f.last.Kind == DeltaReset {
			f.text += "[" + string(f.last.Kind) + "]"
		}
	}
}

func (f *follower) until(suffix string) {
	f.t.Helper()
	for !strings.HasSuffix(f.text, suffix) {
		f.next()
	}
}

// pair returns the node that works and the one that watches. On SQLite they are
// the same, since live text stays in its process.
func pair(t testing.TB, dsn string, api *claudetest.Server, tools ...shirabe.Tool) (back, front *node) {
	back = newNode(t, dsn, api, tools...)
	if back.relay == nil {
		return back, back
	}
	// What is sent to a node before it listens is lost.
	front = newNode(t, dsn, api, tools...)
	back.Watch(t.Context(), "anything")
	front.awaitWatcher("anything")
	return back, front
}

func (n *node) awaitWatcher(id string) {
	eventually(n.t, "the node knows of the other's watcher", func() bool {
		if n.relay == nil {
			return true
		}
		n.relay.mu.Lock()
		defer n.relay.mu.Unlock()
		return !n.relay.wanted[id].IsZero()
	})
}

func TestLiveText(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		answer := strings.Repeat("銀閣寺は<京都>にある。🍵\n", 600)
		var requests atomic.Int32
		back, front := pair(t, dsn, fakeAPI(t, func(*claudetest.Request) claudetest.Reply {
			if requests.Add(1) == 1 {
				return claudetest.Turn(claudetest.Text("Nara"), claudetest.Break(), claudetest.Text(".")).ErrorEvent("overloaded_error")
			}
			return claudetest.Turn(claudetest.Thinking("Hm."), claudetest.Text(answer+"End."))
		}))
		id := front.submit("acme", "Where?")
		f := front.follow(id)
		back.awaitWatcher(id)
		back.work(Config{})
		f.until("End.")
		if f.text != "Nara[reset]Hm."+answer+"End." {
			t.Errorf("the watcher got %.200q", f.text)
		}

		// The reply that replaces the text is the first from the deltas' Seq on.
		front.await(id, shirabe.StatusDone)
		for e, err := range front.store.EntriesFrom(t.Context(), id, f.last.Seq) {
			check(t, err)
			if u, err := shirabe.ReadUpdate(e); err != nil || u.Kind != shirabe.StepReply {
				t.Errorf("entry %d is %q, %v", e.Seq, u.Kind, err)
			}
			break
		}
	})
}

func TestLateWatcherIsToldOfTheGap(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		release := make(chan struct{})
		back, front := pair(t, dsn, fakeAPI(t, func(*claudetest.Request) claudetest.Reply {
			return claudetest.Turn(claudetest.Text("Missed."), claudetest.Hold(release), claudetest.Text("Seen."))
		}))
		id := front.submit("acme", "one")
		early := back.follow(id)
		back.work(Config{})
		early.until("Missed.")
		late := front.follow(id)
		back.awaitWatcher(id)
		close(release)
		late.until("Seen.")
		if late.text != "[gap]Seen." {
			t.Errorf("the watcher got %q", late.text)
		}
	})
}

func TestSubRunsAreFollowed(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		helper, err := shirabe.New(shirabe.Config{Name: "helper"})
		check(t, err)
		back, front := pair(t, dsn, fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			switch {
			case len(r.Tools) == 0:
				return claudetest.Say("From below.")
			case r.Turn() == 0:
				return claudetest.Call("helper", `{"task":"look"}`)
			}
			return claudetest.Turn(claudetest.Hold(t.Context().Done()))
		}), helper.AsTool("helper", "Ask the helper."))
		id := front.submit("acme", "one")
		f := front.follow(id)
		back.awaitWatcher(id)
		back.work(Config{})
		f.until("From below.")
		if sub, err := front.store.Run(t.Context(), f.last.RunID); err != nil || sub.Parent != id {
			t.Errorf("the text is from %+v, %v", sub, err)
		}
	})
}

func TestEntriesFromAnyProcessAreHinted(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		front, other := newNode(t, dsn, api), newNode(t, dsn, api)
		id := front.submit("acme", "one")
		ctx, leave := context.WithCancel(t.Context())
		f := &follower{t: t, watch: front.Watch(ctx, id)}
		f.next()
		check(t, other.store.Cancel(t.Context(), id)) // as the command line does: no queue knows
		for f.stored < 2 {
			f.next()
		}
		leave()
		eventually(t, "the watch is forgotten", func() bool { return len(front.hub.watched()) == 0 })
	})
}

func TestSlowWatcherLosesTextButNotAWithdrawal(t *testing.T) {
	f := &follower{t: t, watch: &Watch{ready: background.NewSignal(), replies: map[string]place{}}}
	f.watch.receive(note{Delta: Delta{Seq: 1, Kind: DeltaText, Text: "wrong"}})
	f.next()
	f.watch.receive(note{Offset: 5, Delta: Delta{Seq: 1, Kind: DeltaReset}})
	for i := range 10 * maxUnread {
		f.watch.receive(note{Offset: i, Delta: Delta{Seq: 2, Kind: DeltaText, Text: "x"}})
	}
	f.next()
	if strings.TrimRight(f.text, "x") != "wrong[reset][gap]" || len(f.text) > maxUnread+100 {
		t.Errorf("the watcher got %d bytes: %.40q", len(f.text), f.text)
	}
}

func TestRelaySendsOnlyWhatIsWatched(t *testing.T) {
	r := newRelay(nil, nil, newHub(), nil)
	r.handle(item{Want: "watched"})
	for i := range 100 {
		for _, root := range []string{"watched", "unwatched"} {
			r.publish(note{Root: root, Offset: i, Delta: Delta{RunID: root, Kind: DeltaText, Text: "x"}})
		}
	}
	if len(r.unsent) != 1 || r.unsent[0].Note.Root != "watched" || len(r.unsent[0].Note.Delta.Text) != 100 {
		t.Errorf("the batch is %+v", r.unsent)
	}
}

func TestPacketsFitAndKeepTheText(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a\"\x00<é調🍵\u2028")
	for range 200 {
		text, letters := make([]rune, random.IntN(6000)), alphabet[random.IntN(len(alphabet)):]
		letters = letters[:1+random.IntN(len(letters))]
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		var items []item
		id := strings.Repeat("r", 16)
		for _, piece := range (note{Root: id, Delta: Delta{RunID: id, Kind: DeltaThinking, Text: string(text)}}).split() {
			items = append(items, item{Note: piece})
		}
		var got strings.Builder
		for _, payload := range pack("node", items) {
			var p packet
			if err := json.Unmarshal([]byte(payload), &p); err != nil || len(payload) >= 8000 {
				t.Fatalf("a payload of %d bytes: %v", len(payload), err)
			}
			for _, it := range p.Items {
				if it.Note.Offset != got.Len() {
					t.Fatalf("a piece at %d follows %d bytes", it.Note.Offset, got.Len())
				}
				got.WriteString(it.Note.Delta.Text)
			}
		}
		if got.String() != string(text) {
			t.Fatalf("text of %q changed on the way", string(letters))
		}
	}
}
