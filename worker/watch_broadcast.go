package worker

import (
	"sync"

	"github.com/shirabe-agent/shirabe"
)

// broadcast turns the commits and events of a run and its sub-runs into notes.
type broadcast struct {
	root    string
	publish func(note)
	lengths sync.Map          // from a run's id to its number of entries
	replies map[string]*reply // by the path of calls that leads to the run
}

// reply is the one that a run has in progress.
type reply struct {
	runID string
	place
	begun bool
}

// stored is called from the goroutine of each run.
func (b *broadcast) stored(c shirabe.Commit) {
	b.lengths.Store(c.Run.ID, c.Entries[len(c.Entries)-1].Seq+1)
	b.publish(note{Root: b.root})
}

func (b *broadcast) event(ev shirabe.Event, path string) {
	r := b.replies[path]
	switch ev := ev.(type) {
	case shirabe.SubEvent:
		// Sub-runs that no call started cannot be told apart.
		if ev.CallID != "" {
			b.event(ev.Event, path+"/"+ev.CallID)
		}
	case shirabe.Start:
		if b.replies == nil {
			b.replies = map[string]*reply{}
		}
		b.replies[path] = &reply{runID: ev.RunID}
	case shirabe.TurnStart:
		if r != nil {
			r.begun = false
		}
	case shirabe.TextDelta:
		b.add(r, DeltaText, ev.Text)
	case shirabe.ThinkingDelta:
		if ev.Text == "" && r != nil && r.begun {
			ev.Text = "\n\n" // a further block
		}
		b.add(r, DeltaThinking, ev.Text)
	case shirabe.Retry:
		if r != nil && r.begun {
			b.add(r, DeltaReset, "")
			r.begun = false
		}
	}
}

func (b *broadcast) add(r *reply, kind DeltaKind, text string) {
	if r == nil || (text == "" && kind != DeltaReset) {
		return
	}
	if !r.begun {
		length, _ := b.lengths.Load(r.runID)
		seq, _ := length.(int)
		r.place = place{seq: seq}
		r.begun = true
	}
	b.publish(note{Root: b.root, Offset: r.offset, Delta: Delta{RunID: r.runID, Seq: r.seq, Kind: kind, Text: text}})
	r.offset += len(text)
}
