package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/fold"
)

// Case is an input and what is expected of it. All that is set must hold.
type Case struct {
	// Name identifies the case in a report.
	Name  string
	Input string
	// Label must be the label, or the whole answer.
	Label string
	// Text lists what the answer must contain. Here and in Label, case, width
	// and spacing do not count.
	Text []string
	// ToolCalls must be among the calls made, in this order. An empty list that
	// is not nil means that there must be none.
	ToolCalls []Call
}

// Call is an expected tool call.
type Call struct {
	Name string `json:"name"`
	// Input holds the fields that matter, as a JSON object. Others may differ.
	Input json.RawMessage `json:"input,omitempty"`
}

// UnmarshalJSON also takes a bare name.
func (c *Call) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Name) == nil {
		return nil
	}
	type fields Call
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode((*fields)(c))
}

func (c Case) check() error {
	switch {
	case strings.TrimSpace(c.Input) == "":
		return shirabe.Invalid("case %s has no input", c.Name)
	case c.Label == "" && len(c.Text) == 0 && c.ToolCalls == nil:
		return shirabe.Invalid("case %s expects nothing; give it a label, text or tool_calls", c.Name)
	case slices.ContainsFunc(c.Text, func(text string) bool { return fold.Text(text) == "" }):
		return shirabe.Invalid("case %s expects a blank text, which every answer has", c.Name)
	case slices.ContainsFunc(c.ToolCalls, func(call Call) bool { return call.Name == "" }):
		return shirabe.Invalid("case %s expects a tool call with no name", c.Name)
	}
	return nil
}

// grade says what is wrong with an answer, or "" if nothing is.
func (c Case) grade(a Answer) string {
	if c.Label != "" && fold.Text(a.Text) != fold.Text(c.Label) {
		return fmt.Sprintf("answered %.80q, not %q", a.Text, c.Label)
	}
	for _, want := range c.Text {
		if !mentions(fold.Text(a.Text), fold.Text(want)) {
			return fmt.Sprintf("the answer lacks %q", want)
		}
	}
	if c.ToolCalls != nil && len(c.ToolCalls) == 0 && len(a.ToolCalls) > 0 {
		return "called " + a.ToolCalls[0].Name
	}
	rest := a.ToolCalls
	for _, want := range c.ToolCalls {
		i := slices.IndexFunc(rest, want.matches)
		if i < 0 {
			return strings.TrimSpace(fmt.Sprintf("did not call %s %s", want.Name, want.Input))
		}
		rest = rest[i+1:]
	}
	return ""
}

// mentions reports whether text has want, and not just as part of a longer
// number or English word: "142" and "42.5" do not mention "42".
func mentions(text, want string) bool {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], want)
		if i < 0 {
			return false
		}
		from += i
		if !joined(text, from) && !joined(text, from+len(want)) {
			return true
		}
	}
}

// joined reports whether position i of s is inside a number or an English word.
func joined(s string, i int) bool {
	is := func(chars string) func(int) bool {
		return func(at int) bool { return at >= 0 && at < len(s) && strings.IndexByte(chars, s[at]) >= 0 }
	}
	letter, digit, mark := is("abcdefghijklmnopqrstuvwxyz"), is("0123456789"), is(".,")
	// A point or a comma is part of a number if it has a digit on each side.
	innerMark := func(at int) bool { return digit(at-1) && mark(at) && digit(at+1) }
	return letter(i-1) && letter(i) || digit(i-1) && digit(i) || innerMark(i) || innerMark(i-1)
}

func (c Call) matches(made shirabe.ToolCall) bool {
	if made.Name != c.Name {
		return false
	}
	if c.Input == nil {
		return true
	}
	var want, got map[string]any
	if json.Unmarshal(c.Input, &want) != nil || json.Unmarshal(made.Input, &got) != nil {
		return false
	}
	for field, value := range want {
		if !reflect.DeepEqual(value, got[field]) {
			return false
		}
	}
	return true
}
