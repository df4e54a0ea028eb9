package shirabe

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// This file is the stored format of a run. What a released version wrote must
// open in every later one: add kinds and fields, and never rename or reuse one.

// A fact is the typed form of an [Entry].
type fact interface {
	kind() string
	// apply folds the fact into a run's state.
	apply(*state)
}

// content is the Body of an entry: a JSON array of blocks.
type content struct{ blocks string }

func (c *content) body() *string { return &c.blocks }

type withBody interface{ body() *string }

// started opens every run, and freezes the head of its requests.
type started struct {
	Agent    string          `json:"agent,omitempty"`
	Owner    string          `json:"owner,omitempty"`
	Parent   string          `json:"parent,omitempty"`
	Root     string          `json:"root"`
	System   string          `json:"system,omitempty"`
	Context  string          `json:"context,omitempty"`
	Tools    []definition    `json:"tools,omitempty"`
	Format   string          `json:"format,omitempty"`
	Settings settings        `json:"settings"`
	Limits   Limits          `json:"limits"`
	Data     json.RawMessage `json:"data,omitempty"`
}

// changed replaces the settings, limits and data.
type changed struct {
	Settings settings        `json:"settings"`
	Limits   Limits          `json:"limits"`
	Data     json.RawMessage `json:"data,omitempty"`
	// InMessage has a new effort sent as a message, which spares the cache.
	InMessage bool `json:"in_message,omitempty"`
	// FellBack is set when the model until now refused or was overloaded.
	FellBack bool   `json:"fell_back,omitempty"`
	Why      string `json:"why,omitempty"`
}

// instructed appends instructions or a change of tools.
type instructed struct {
	content
	// System and Context are what is in force from here on.
	System  string `json:"system,omitempty"`
	Context string `json:"context,omitempty"`
	// Text is the instructions in the body, to repeat after a compaction.
	Text    string       `json:"text,omitempty"`
	Added   []definition `json:"added,omitempty"`
	Removed []string     `json:"removed,omitempty"`
	// Banned tools stay off even if the agent has them.
	Banned []string `json:"banned,omitempty"`
}

// said is a user turn. Its last block is its text, and it may have no body.
type said struct {
	content
	Why why `json:"why"`
	// Limit is the [Result.Reason] of a wrap-up.
	Limit string `json:"limit,omitempty"`
	// OutOfBudget is set on a wrap-up for want of money other than the run's own cap.
	OutOfBudget bool     `json:"starved,omitempty"`
	Sources     []Source `json:"sources,omitempty"`
	Surplus     int      `json:"surplus,omitempty"` // see attached
}

type why string

const (
	whyMessage why = "message"
	whySteer   why = "steer"
	whyWrapUp  why = "wrap_up"
	whyResume  why = "resume"
	whyRepair  why = "repair"
	whyCut     why = "cut"
	whyNudge   why = "nudge"
	whyPreface why = "preface"
)

// carried opens a run that continues another. Its body is what Claude is told.
type carried struct {
	content
	From      string     `json:"from"`
	Exchanges []Exchange `json:"exchanges"`
	// Private is set if the earlier run saw private text, which its answers may repeat.
	Private bool `json:"private,omitempty"`
}

// requested is stored before a request is sent. If nothing settles it, the
// process died meanwhile.
type requested struct{ budget.Stake }

// measured has the API's count of what was added since the last reply, in place
// of the bound by its size.
type measured struct {
	Tokens int `json:"tokens"`
}

// settlement is the part of a fact that settles a request.
type settlement struct {
	Spend Spend `json:"spend"`
	// Unaccounted is where format 2 stored Spend.Unconfirmed. Decoding moves it there.
	Unaccounted float64 `json:"unaccounted_usd,omitempty"`
}

func (s *settlement) settled() *settlement { return s }

type settling interface{ settled() *settlement }

// replied is a reply as it came, and what the loop made of it.
type replied struct {
	content
	settlement
	ID   string `json:"id"`
	Stop string `json:"stop"`
	// Kept puts the reply in the history, less the blocks in Omit.
	Kept bool  `json:"kept,omitempty"`
	Omit []int `json:"omit,omitempty"`
	// Final makes it the answer, and End ends the run some other way.
	Final bool   `json:"final,omitempty"`
	End   *ended `json:"end,omitempty"`
	// Prompt and Output are the tokens of the last call that read the context.
	Prompt int `json:"prompt"`
	Output int `json:"output"`
	// EarlierThought is the tokens of thinking in requests that this one continued.
	EarlierThought int               `json:"earlier_thought,omitempty"`
	Looped         bool              `json:"looped,omitempty"` // Prompt sums several calls
	BadInputs      map[string]string `json:"bad_inputs,omitempty"`
	Container      string            `json:"container,omitempty"`
	CacheMiss      *CacheMiss        `json:"cache_miss,omitempty"`
}

// compacted puts the API's summary in place of the start of the history.
type compacted struct {
	content
	settlement
	Parts int `json:"parts"`
}

// spent settles a request that added nothing to the history. Its body is the
// text of a reply that was lost.
type spent struct {
	content
	settlement
	Kind  StepKind `json:"kind"`
	Error string   `json:"error,omitempty"`
}

// withdrawn leaves out of later requests what the API will not take.
type withdrawn struct {
	What withdrawal `json:"what"`
	Why  string     `json:"why,omitempty"`
}

type withdrawal string

const (
	allThinking  withdrawal = "thinking"  // every thinking block so far
	newResults   withdrawal = "results"   // the content of results that Claude has not seen
	lastMessage  withdrawal = "message"   // the messages that got no reply
	allCitations withdrawal = "citations" // those of every reply so far; the text stays
	openSearches withdrawal = "searches"  // server-side calls that have no result
)

// held makes a call wait for a decision.
type held struct {
	Call   string `json:"call"`
	Why    string `json:"why"`
	Reason string `json:"reason,omitempty"`
	// Cautioned is set when this hold uses up a [ToolResult.Caution].
	Cautioned bool `json:"cautioned,omitempty"`
	// Respelled is the input that the tool will get, if that is not what Claude wrote.
	Respelled string `json:"respelled,omitempty"`
}

type decided struct{ Decision }

// intended is stored before a call with side effects, or a sub-agent, starts.
type intended struct {
	Call   string `json:"call"`
	SubRun string `json:"sub_run,omitempty"`
	// Task identifies the work of a sub-run that code started, if starting it afresh
	// could repeat a side effect or lose a decision.
	Task string `json:"task,omitempty"`
	// Respelled is as in held.
	Respelled string `json:"respelled,omitempty"`
}

// answered is the result of a call. The passages of its sources are in the body.
type answered struct {
	content
	Call    string  `json:"call"`
	Outcome Outcome `json:"outcome"`
	// Respelled is the input that the tool got, if that is not what Claude wrote.
	Respelled string          `json:"respelled,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Millis    int64           `json:"ms,omitempty"`
	Sources   []Source        `json:"sources,omitempty"`
	Surplus   int             `json:"surplus,omitempty"` // see attached
	Private   bool            `json:"private,omitempty"`
	Caution   string          `json:"caution,omitempty"`
	Record    json.RawMessage `json:"record,omitempty"`
	// HandedOver is the tool's [ToolResult.HandedOver].
	HandedOver bool `json:"handed_over,omitempty"`
	// OutOfBudget is set for a sub-agent that this run's cap cut short.
	OutOfBudget bool `json:"starved,omitempty"`

	// sideEffect asks that the commit survive a loss of power.
	sideEffect bool
}

// checked is the verdict on the latest answer.
type checked struct {
	Checks []Check `json:"checks,omitempty"`
	// BadOutput says why the answer does not match the output schema.
	BadOutput string `json:"bad_output,omitempty"`
	// Respelled is the answer as the schema spells it, if Claude did not.
	Respelled string `json:"respelled,omitempty"`
}

// concluded is the answer of a [Config.Workflow].
type concluded struct {
	Text string `json:"text,omitempty"`
}

// ended stops the run, until something is appended.
type ended struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Rejected is set when sending the same message again cannot work.
	Rejected bool `json:"rejected,omitempty"`
	// OutOfBudget is set when the money that ran out was not the run's own cap.
	OutOfBudget bool  `json:"starved,omitempty"`
	Millis      int64 `json:"ms,omitempty"`
}

func (*started) kind() string    { return "started" }
func (*changed) kind() string    { return "changed" }
func (*instructed) kind() string { return "instructed" }
func (*said) kind() string       { return "said" }
func (*carried) kind() string    { return "carried" }
func (*requested) kind() string  { return "requested" }
func (*measured) kind() string   { return "measured" }
func (*replied) kind() string    { return "replied" }
func (*compacted) kind() string  { return "compacted" }
func (*spent) kind() string      { return "spent" }
func (*withdrawn) kind() string  { return "withdrawn" }
func (*held) kind() string       { return "held" }
func (*decided) kind() string    { return "decided" }
func (*intended) kind() string   { return "intended" }
func (*answered) kind() string   { return "answered" }
func (*checked) kind() string    { return "judged" }
func (*concluded) kind() string  { return "concluded" }
func (*ended) kind() string      { return "ended" }

func encode(f fact, seq int, at time.Time) (Entry, error) {
	data, err := json.Marshal(f)
	e := Entry{Seq: seq, At: at, Kind: f.kind(), Data: string(data)}
	if b, ok := f.(withBody); ok {
		e.Body = *b.body()
	}
	return e, err
}

func decode(e Entry) (fact, error) {
	f := newFact(e.Kind)
	if f == nil {
		return nil, fmt.Errorf("entry %d is of kind %q, from a newer version; upgrade shirabe", e.Seq, e.Kind)
	}
	if err := json.Unmarshal([]byte(e.Data), f); err != nil {
		return nil, fmt.Errorf("entry %d is damaged: %w", e.Seq, err)
	}
	if b, ok := f.(withBody); ok {
		*b.body() = e.Body
	}
	if s, ok := f.(settling); ok {
		bill := s.settled()
		bill.Spend.Unconfirmed += bill.Unaccounted
		bill.Unaccounted = 0
	}
	return f, nil
}

// hasSchemas reports whether the run has anything for the API to enforce.
func (f *started) hasSchemas() bool {
	return f.Format != "" || slices.ContainsFunc(f.Tools, definition.isStrict)
}

// textContent returns the body that is one block of text.
func textContent(text string) content { return content{wire.Join([]wire.Block{wire.Text(text)})} }

// newFact returns an empty fact of a kind, or nil if the kind is unknown.
func newFact(kind string) fact {
	switch kind {
	case "requested":
		return new(requested)
	case "replied":
		return new(replied)
	case "answered":
		return new(answered)
	case "started":
		return new(started)
	case "changed":
		return new(changed)
	case "instructed":
		return new(instructed)
	case "said":
		return new(said)
	case "carried":
		return new(carried)
	case "measured":
		return new(measured)
	case "compacted":
		return new(compacted)
	case "spent":
		return new(spent)
	case "withdrawn":
		return new(withdrawn)
	case "held":
		return new(held)
	case "decided":
		return new(decided)
	case "intended":
		return new(intended)
	case "judged":
		return new(checked)
	case "concluded":
		return new(concluded)
	case "ended":
		return new(ended)
	}
	return nil
}
