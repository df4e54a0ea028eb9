package wire

import (
	"encoding/json"
	"io"
	"slices"
)

// Role says whose turn a [Part] belongs to.
type Role string

// The roles of the API, and one of our own.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	System    Role = "system"
	// Effort is a system message that only changes the effort. Its Content is
	// the level.
	Effort Role = "effort"
)

// Part is a run of blocks. Neighbours with one role are sent as one message.
type Part struct {
	Role    Role
	Content string // a JSON array of at least one block
}

// Request is one call to the Messages API.
type Request struct {
	Tools []string // definitions, as JSON
	// System is what all runs of an agent share, and Context what is particular
	// to one. Each is a text block or empty.
	System, Context string
	History         []Part
	// Marks are the indexes in History of user parts that end with a cache
	// marker. The shared head gets one whenever TTL is set.
	Marks []int
	// TTL is "5m" or "1h". Empty means no markers at all.
	TTL    string
	Betas  []string
	Params Params
}

// Params are the fields of a request that may differ from turn to turn.
type Params struct {
	Model             string          `json:"model"`
	MaxTokens         int             `json:"max_tokens"`
	Stream            bool            `json:"stream,omitempty"`
	Thinking          Thinking        `json:"thinking,omitzero"`
	Output            OutputConfig    `json:"output_config,omitzero"`
	ToolChoice        ToolChoice      `json:"tool_choice,omitzero"`
	Container         string          `json:"container,omitempty"`
	InferenceGeo      string          `json:"inference_geo,omitempty"`
	Thread            Thread          `json:"thread,omitzero"`
	Compaction        json.RawMessage `json:"compaction,omitempty"`
	ContextManagement json.RawMessage `json:"context_management,omitempty"`
	AutoCache         *Marker         `json:"cache_control,omitempty"`
	Diagnostics       *Diagnostics    `json:"diagnostics,omitempty"`
	Resumption        Resumption      `json:"resumption,omitzero"`
}

// Resumption is the request's resumption field.
type Resumption struct {
	Type  string `json:"type"`
	Token string `json:"token,omitempty"`
}

// Thinking is the request's thinking field.
type Thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
	Binding struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding,omitzero"`
}

// OutputConfig is the request's output_config field.
type OutputConfig struct {
	Effort string          `json:"effort,omitempty"`
	Format json.RawMessage `json:"format,omitempty"`
}

// ToolChoice is the request's tool_choice field.
type ToolChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

// Thread is the request's thread field.
type Thread struct {
	Type     string `json:"type"`
	Previous string `json:"previous_message_id,omitempty"`
}

// Marker is a cache marker for the API to place on the last block.
type Marker struct {
	Type string `json:"type"`
	TTL  string `json:"ttl"`
}

// Diagnostics asks why the cache was missed since an earlier reply.
type Diagnostics struct {
	Previous *string `json:"previous_message_id"`
}

// Body is a request as a list of pieces. Most are the history's own strings,
// so making it copies none of them.
type Body struct {
	pieces []string
	size   int64
}

func (b *Body) add(pieces ...string) {
	for _, p := range pieces {
		b.pieces = append(b.pieces, p)
		b.size += int64(len(p))
	}
}

// addMarked adds JSON that ends in an object, with marker inside that object.
func (b *Body) addMarked(objects, marker string) {
	if marker == "" {
		b.add(objects)
		return
	}
	b.add(objects[:len(objects)-1], marker, "}")
}

// Body lays the request out with what never changes first, so that each
// request of a run starts with the bytes of the one before.
func (r *Request) Body() (*Body, error) {
	params, err := json.Marshal(r.Params)
	if err != nil {
		return nil, err
	}
	b := &Body{pieces: make([]string, 0, 2*(len(r.Tools)+len(r.History))+24)}
	b.add("{")
	r.addHead(b)
	r.addMessages(b)
	b.add(",", string(params[1:]))
	return b, nil
}

func (r *Request) marker(wanted bool) string {
	switch {
	case !wanted || r.TTL == "":
		return ""
	case r.TTL == "1h":
		return `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
	}
	return `,"cache_control":{"type":"ephemeral"}`
}

func (r *Request) addHead(b *Body) {
	if len(r.Tools) > 0 {
		lead := `"tools":[`
		for i, tool := range r.Tools {
			b.add(lead)
			b.addMarked(tool, r.marker(i == len(r.Tools)-1 && r.System == ""))
			lead = ","
		}
		b.add("],")
	}
	if r.System == "" && r.Context == "" {
		return
	}
	b.add(`"system":[`)
	if r.System != "" {
		b.addMarked(r.System, r.marker(true))
		if r.Context != "" {
			b.add(",")
		}
	}
	b.add(r.Context, "],")
}

var openings = map[Role]string{
	User:      `]},{"role":"user","content":[`,
	Assistant: `]},{"role":"assistant","content":[`,
	System:    `]},{"role":"system","content":[`,
}

func (r *Request) addMessages(b *Body) {
	b.add(`"messages":[`)
	var role Role
	marks := r.Marks
	for i, p := range r.History {
		lead := openings[p.Role]
		switch p.Role {
		case Effort:
			lead = `]},{"role":"system","output_config":{"effort":` + Quote(p.Content) + `},"content":[`
		case role:
			lead = ","
		}
		if i == 0 {
			lead = lead[len("]},"):]
		}
		b.add(lead)
		role = p.Role
		if role == Effort {
			continue
		}
		marked := len(marks) > 0 && marks[0] == i
		if marked {
			marks = marks[1:]
		}
		b.addMarked(p.Content[1:len(p.Content)-1], r.marker(marked))
	}
	b.add("]}]")
}

// Len is the size of the body in bytes.
func (b *Body) Len() int64 { return b.size }

// Reader reads the body from its start.
func (b *Body) Reader() io.Reader { return &pieceReader{rest: b.pieces} }

type pieceReader struct {
	current string
	rest    []string
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if r.current == "" {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.current, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.current)
		n, r.current = n+copied, r.current[copied:]
	}
	return n, nil
}

// LastOf returns the index of the last part with that role, or -1.
func LastOf(parts []Part, role Role) int {
	for i, p := range slices.Backward(parts) {
		if p.Role == role {
			return i
		}
	}
	return -1
}

// MarkHistory puts cache markers at the end of the history, and at the end of the
// last request's. The API looks back only 20 blocks from a marker, and one turn
// can add more.
func (r *Request) MarkHistory() {
	var marks []int
	if reply := LastOf(r.History, Assistant); reply >= 0 {
		marks = append(marks, LastOf(r.History[:reply], User))
	}
	marks = append(marks, LastOf(r.History, User))
	r.Marks = slices.DeleteFunc(slices.Compact(marks), func(i int) bool { return i < 0 })
}

// UseThread has the API keep the history. If previous is the id of the last reply,
// only what came after that is sent.
func (r *Request) UseThread(previous string) {
	r.Betas = append(r.Betas, "message-threads-2026-08-12")
	if r.Marks != nil {
		// Markers on blocks could stay in the thread, and add up past the four allowed.
		r.Marks = nil
		r.Params.AutoCache = &Marker{Type: "ephemeral", TTL: r.TTL}
	}
	unsent := r.History[LastOf(r.History, Assistant)+1:]
	if previous == "" || len(unsent) == 0 {
		r.Params.Thread.Type = "create"
		return
	}
	r.Params.Thread = Thread{Type: "continue", Previous: previous}
	r.Tools, r.System, r.Context = nil, "", ""
	r.History = unsent
}

// Resuming returns the request that continues a reply to r, given the blocks that
// it has. The API lets nothing else differ.
func (r Request) Resuming(token string, written []Block, maxTokens int) *Request {
	r.Params.MaxTokens = maxTokens
	r.Params.Resumption.Token = token
	if len(written) > 0 {
		r.History = append(slices.Clip(r.History), Part{Role: Assistant, Content: Join(written)})
	}
	return &r
}

// KeepAlive returns a request that reads r's cache entry and asks for no output,
// or nil if the API would not take one.
func (r Request) KeepAlive() *Request {
	p := &r.Params
	barred := p.Thinking.Budget > 0 || len(p.Output.Format) > 0 || p.ToolChoice.Type != "" || p.Thread.Type != "" || p.ContextManagement != nil
	if barred || len(r.Marks) == 0 {
		return nil
	}
	p.MaxTokens = 0
	p.Stream = false
	p.Diagnostics = nil
	p.Resumption = Resumption{}
	return &r
}
