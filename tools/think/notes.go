package think

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

const notesName = "notes"

// The limits of a notebook. Lengths are in characters.
const (
	maxNotes       = 1000
	maxNoteLength  = 4000
	maxTopicLength = 100
	// A page of the largest characters, escaped, is within [shirabe.DefaultMaxResult].
	pageLength = 12_000
	pageItems  = 50
)

type action string

const (
	actionWrite  action = "write"
	actionRead   action = "read"
	actionList   action = "list"
	actionSearch action = "search"
)

func (action) Enum() []string {
	return []string{string(actionWrite), string(actionRead), string(actionList), string(actionSearch)}
}

type notesInput struct {
	Action action `json:"action" jsonschema:"write adds a note; read returns notes; list names the topics; search finds notes by their words"`
	Topic  string `json:"topic,omitempty" jsonschema:"a short heading: required to write; to read, leave it out for all topics"`
	Text   string `json:"text,omitempty" jsonschema:"to write: the fact or finding and where it came from, in at most 4000 characters"`
	Query  string `json:"query,omitempty" jsonschema:"to search: words, separated by spaces, that must all occur"`
	Offset int    `json:"offset,omitempty" jsonschema:"the next_offset of an earlier result, to get the rest"`
}

const notesDescription = "A notebook shared by all the agents on this task. Save facts and findings for yourself and for them, " +
	"and look up what they have saved. Notes are only ever added: to correct one, write another under its topic. Notes are not sources."

// Notes returns the notes tool. All the agents of a run that have it share one
// notebook, which no other run sees. The notebook is rebuilt from the calls in
// the run's journal, so it lasts through later messages and a resume.
func Notes() shirabe.Tool {
	// A write is ReadOnly too. Its only lasting effect is its own journal entry,
	// so a crash leaves nothing in doubt; and it must not use up a hold that was
	// meant for a call with real side effects.
	return shirabe.NewTool(notesName, notesDescription, func(ctx context.Context, in notesInput) (any, error) {
		return shirabe.Shared(ctx, func() *notebook { return new(notebook) }).do(ctx, in)
	}, shirabe.ReadOnly())
}

type note struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
	By    string `json:"by,omitempty"`

	at                  time.Time
	foldedTopic, folded string
}

func newNote(in notesInput, by string, at time.Time) note {
	return note{
		Topic: strings.TrimSpace(in.Topic), Text: in.Text, By: by,
		at: at, foldedTopic: fold(in.Topic), folded: fold(in.Topic + "\n" + in.Text),
	}
}

type notebook struct {
	mu     sync.Mutex
	loaded bool
	notes  []note
}

func (b *notebook) do(ctx context.Context, in notesInput) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.load(ctx); err != nil {
		return nil, fmt.Errorf("the notebook cannot be opened now; try again: %w", err)
	}
	switch in.Action {
	case actionWrite:
		return "Saved.", b.write(in, shirabe.CallFrom(ctx).Agent)
	case actionList:
		return pageOf(b.topics(), in.Offset, func(t topic) int { return utf8.RuneCountInString(t.Topic) })
	}
	notes, err := b.find(in)
	if err != nil {
		return nil, err
	}
	return pageOf(notes, in.Offset, func(n note) int { return utf8.RuneCountInString(n.Topic + n.Text) })
}

// load takes in the writes that the journal shows as answered. No call gets
// past it before it has succeeded, so none is counted twice; a write that a
// crash left unanswered is not among them, and the loop runs it again.
func (b *notebook) load(ctx context.Context) error {
	if b.loaded {
		return nil
	}
	res, err := shirabe.SoFar(ctx)
	if err != nil {
		return err
	}
	for run := range runs.Tree(res) {
		for _, call := range run.ToolCalls {
			var in notesInput
			if call.Name == notesName && call.Outcome == shirabe.OutcomeRan && !call.IsError &&
				json.Unmarshal(call.Input, &in) == nil && in.Action == actionWrite {
				b.notes = append(b.notes, newNote(in, run.Agent, call.At))
			}
		}
	}
	slices.SortStableFunc(b.notes, func(m, n note) int { return m.at.Compare(n.at) })
	b.loaded = true
	return nil
}

func (b *notebook) write(in notesInput, by string) error {
	switch topic, text := utf8.RuneCountInString(in.Topic), utf8.RuneCountInString(in.Text); {
	case strings.TrimSpace(in.Topic) == "" || strings.TrimSpace(in.Text) == "":
		return errors.New("nothing was saved: a note needs both a topic and a text")
	case topic > maxTopicLength:
		return fmt.Errorf("nothing was saved: the topic has %d characters, and the limit is %d; shorten it", topic, maxTopicLength)
	case text > maxNoteLength:
		return fmt.Errorf("nothing was saved: the text has %d characters, and the limit is %d; shorten it or split it", text, maxNoteLength)
	case len(b.notes) >= maxNotes:
		return fmt.Errorf("nothing was saved: the notebook is full at %d notes; it can still be read, so put further findings in your answer", maxNotes)
	}
	b.notes = append(b.notes, newNote(in, by, time.Now()))
	return nil
}

// find returns the notes that a read or a search asks for, oldest first.
func (b *notebook) find(in notesInput) (found []note, err error) {
	topic, words := fold(in.Topic), strings.Fields(fold(in.Query))
	if in.Action == actionSearch && len(words) == 0 {
		return nil, errors.New("a search needs a query; use read to get every note")
	}
	for _, n := range b.notes {
		missing := func(word string) bool { return !strings.Contains(n.folded, word) }
		if n.foldedTopic == cmp.Or(topic, n.foldedTopic) && !slices.ContainsFunc(words, missing) {
			found = append(found, n)
		}
	}
	return found, nil
}

type topic struct {
	Topic string `json:"topic"`
	Notes int    `json:"notes"`
}

func (b *notebook) topics() (topics []topic) {
	index := map[string]int{}
	for _, n := range b.notes {
		if _, ok := index[n.foldedTopic]; !ok {
			index[n.foldedTopic] = len(topics)
			topics = append(topics, topic{Topic: n.Topic})
		}
		topics[index[n.foldedTopic]].Notes++
	}
	return topics
}

// page goes to Claude as JSON, so that one note cannot pose as several.
type page[T any] struct {
	Total      int `json:"total"`
	Items      []T `json:"items"`
	NextOffset int `json:"next_offset,omitempty"`
}

func pageOf[T any](items []T, offset int, length func(T) int) (page[T], error) {
	p := page[T]{Total: len(items), Items: []T{}}
	if offset < 0 || offset > len(items) {
		return p, fmt.Errorf("offset %d is out of range: there are %d items; leave it out to start from the first", offset, len(items))
	}
	room := pageLength
	for _, item := range items[offset:] {
		room -= length(item)
		if room < 0 || len(p.Items) == pageItems {
			p.NextOffset = offset + len(p.Items)
			break
		}
		p.Items = append(p.Items, item)
	}
	return p, nil
}
