package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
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
	case slices.ContainsFunc(c.Text, func(text string) bool { return fold(text) == "" }):
		return shirabe.Invalid("case %s expects a blank text, which every answer has", c.Name)
	case slices.ContainsFunc(c.ToolCalls, func(call Call) bool { return call.Name == "" }):
		return shirabe.Invalid("case %s expects a tool call with no name", c.Name)
	}
	return nil
}

// grade says what is wrong with an answer, or "" if nothing is.
func (c Case) grade(a Answer) string {
	if c.Label != "" && fold(a.Text) != fold(c.Label) {
		return fmt.Sprintf("answered %.80q, not %q", a.Text, c.Label)
	}
	for _, want := range c.Text {
		if !mentions(fold(a.Text), fold(want)) {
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

func fold(s string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(s))), " ")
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
	within := func(j int, chars string) bool { return j >= 0 && j < len(s) && strings.IndexByte(chars, s[j]) >= 0 }
	const digits, letters, marks = "0123456789", "abcdefghijklmnopqrstuvwxyz", ".,"
	return within(i-1, letters) && within(i, letters) || within(i-1, digits) && within(i, digits) ||
		within(i-1, digits) && within(i, marks) && within(i+1, digits) || within(i-2, digits) && within(i-1, marks) && within(i, digits)
}

func (c Call) matches(made shirabe.ToolCall) bool {
	var want, got map[string]any
	if made.Name != c.Name || c.Input != nil && (json.Unmarshal(c.Input, &want) != nil || json.Unmarshal(made.Input, &got) != nil) {
		return false
	}
	for field, value := range want {
		if !reflect.DeepEqual(value, got[field]) {
			return false
		}
	}
	return true
}

// Labels returns the labels that the cases expect, each once, in sorted order so
// that their order says nothing of the answers.
func Labels(cases []Case) (labels []string) {
	for _, c := range cases {
		if c.Label != "" {
			labels = append(labels, c.Label)
		}
	}
	slices.SortStableFunc(labels, func(a, b string) int { return strings.Compare(fold(a), fold(b)) })
	return slices.CompactFunc(labels, func(a, b string) bool { return fold(a) == fold(b) })
}

// CheckLabels returns an error for a case that a classifier with these labels
// could never pass.
func CheckLabels(cases []Case, labels []classify.Label) error {
	offered := map[string]bool{"": true, classify.Other: true}
	for _, l := range labels {
		offered[fold(l.Name)] = true
	}
	for _, c := range cases {
		if !offered[fold(c.Label)] {
			return shirabe.Invalid("case %s expects %.80q, which is not one of the labels; correct it, or add the label", c.Name, c.Label)
		}
	}
	return nil
}
