package shirabe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/schema"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// The limits of a tool that sets none.
const (
	DefaultToolTimeout = 10 * time.Minute
	DefaultMaxResult   = 100_000
)

// Tool is something that Claude can call. Make one with [NewTool],
// [NewRawTool], [Agent.AsTool] or [WebSearch]; [New] reports any mistake in it.
type Tool struct {
	name, description string
	input             *schema.Schema
	call              func(context.Context, json.RawMessage) (ToolResult, error)
	err               error

	readOnly, early, private, strict bool
	needsApproval                    func(context.Context, json.RawMessage) bool
	timeout                          time.Duration
	maxResult                        int
	preface                          preface

	// A tool with a sub-agent, or with a search to give to one, has no call.
	agent  *Agent
	search *SearchOptions
}

// NewTool makes a tool of a function. In is a struct, and its fields are the
// schema: a jsonschema tag describes one, omitempty makes it optional, and a
// string type with a method Enum() []string is limited to those values. Input is
// validated before fn sees it.
//
// A string, a [ToolResult], a [Source] or a slice of sources goes to Claude as
// such, and any other Out as JSON. An error, a panic or a time-out goes to
// Claude as an error result, so write errors for Claude to act on.
//
// Unless it is [ReadOnly], a tool is taken to have side effects: its calls run
// one at a time, in order, and never again without a person's approval.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...ToolOption) Tool {
	t := Tool{name: name, description: description}
	t.input, t.err = schema.For(reflect.TypeFor[In]())
	t.call = func(ctx context.Context, input json.RawMessage) (ToolResult, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return ToolResult{}, fmt.Errorf("invalid input: %w", err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return ToolResult{}, err
		}
		return toolResultOf(out)
	}
	return t.With(options...)
}

// NewRawTool is [NewTool] for a schema that is known only at run time.
func NewRawTool(name, description string, inputSchema []byte, fn func(context.Context, json.RawMessage) (ToolResult, error), options ...ToolOption) Tool {
	t := Tool{name: name, description: description, call: fn}
	t.input, t.err = schema.Parse(inputSchema)
	return t.With(options...)
}

func toolResultOf(out any) (ToolResult, error) {
	switch out := out.(type) {
	case string:
		return ToolResult{Text: out}, nil
	case ToolResult:
		return out, nil
	case Source:
		return ToolResult{Sources: []Source{out}}, nil
	case []Source:
		if len(out) == 0 {
			return ToolResult{Text: "Nothing was found."}, nil
		}
		return ToolResult{Sources: out}, nil
	}
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(out); err != nil {
		return ToolResult{}, fmt.Errorf("the tool ran, but its result cannot be written as JSON: %w", err)
	}
	return ToolResult{Text: string(bytes.TrimSpace(text.Bytes()))}, nil
}

// Name returns the name that Claude calls the tool by.
func (t Tool) Name() string { return t.name }

// With returns a copy of t with more options.
func (t Tool) With(options ...ToolOption) Tool {
	for _, o := range options {
		o(&t)
	}
	return t
}

func (t *Tool) delegates() bool { return t.agent != nil || t.search != nil }

// writes reports whether a call must run alone and at most once. A sub-agent
// need not, since its own journal guards its own calls.
func (t *Tool) writes() bool { return !t.readOnly && !t.delegates() }

// mayWrite reports whether a call can have side effects, through a sub-agent too.
func (t *Tool) mayWrite() bool {
	return t.writes() || t.agent != nil && slices.ContainsFunc(t.agent.tools.tools, func(sub Tool) bool { return sub.mayWrite() })
}

// ToolOption declares something about a tool.
type ToolOption func(*Tool)

// ReadOnly declares that a tool changes nothing, so that its calls can run in
// parallel and be repeated after a crash.
func ReadOnly() ToolOption { return func(t *Tool) { t.readOnly = true } }

// StartEarly is [ReadOnly], and lets a call start while the rest of the reply
// is still streaming. The reply may yet be refused or cut, in which case the
// call is cancelled and its result dropped.
func StartEarly() ToolOption { return func(t *Tool) { t.readOnly, t.early = true, true } }

// Private declares that a tool returns text that must not leave unapproved,
// such as local files. Once it has, [Call.AfterPrivate] is set for the rest of
// the run, and the web tools wait for approval.
func Private() ToolOption { return func(t *Tool) { t.private = true } }

// Preface has a tool add text to the first message of a run, such as a list of the
// files that it reads. It is sent as a private attachment with that name, once
// however many tools have it, and is among the sources only if Claude cites it.
//
// Being private, it would close the web. So it is left out if any of the agent's
// tools can need approval, unless the run has read private text already. It is also
// left out if text is nil, fails or returns nothing, or if the cap has no room for it.
func Preface(name string, text func(context.Context) (string, error)) ToolOption {
	return func(t *Tool) { t.preface = preface{name, text} }
}

type preface struct {
	name string
	text func(context.Context) (string, error)
}

// Strict has the API keep the input to the schema as Claude writes it.
func Strict() ToolOption { return func(t *Tool) { t.strict = true } }

// Timeout limits one call, in place of [DefaultToolTimeout].
func Timeout(d time.Duration) ToolOption { return func(t *Tool) { t.timeout = d } }

// MaxResult is the size in bytes at which a result is cut, in place of
// [DefaultMaxResult].
func MaxResult(bytes int) ToolOption { return func(t *Tool) { t.maxResult = bytes } }

// NeedsApproval holds every call for a decision.
func NeedsApproval() ToolOption {
	return NeedsApprovalIf(func(context.Context, json.RawMessage) bool { return true })
}

// NeedsApprovalIf holds the calls for which rule is true. The context is the
// one that the tool would get. Rules add up: any of them can hold a call.
func NeedsApprovalIf[In any](rule func(context.Context, In) bool) ToolOption {
	return func(t *Tool) {
		earlier := t.needsApproval
		t.needsApproval = func(ctx context.Context, input json.RawMessage) bool {
			var in In
			return json.Unmarshal(input, &in) != nil || rule(ctx, in) || earlier != nil && earlier(ctx, input)
		}
	}
}

// The API's limits on strict schemas, for all those of one request together.
const (
	maxStrictTools    = 20
	maxStrictOptional = 24
	maxStrictUnions   = 16
)

// definition is a tool as the API is told of it.
type definition struct {
	Name string `json:"name"`
	JSON string `json:"json"`
	// Searches is the most that a server-side search may make in one request.
	Searches int `json:"searches,omitempty"`
}

// strictField ends the definition of a strict tool, before its closing brace.
const strictField = `,"strict":true`

func (d definition) isStrict() bool { return strings.HasSuffix(d.JSON, strictField+"}") }

// toolset is a list of tools that has been checked.
type toolset struct {
	tools       []Tool
	definitions []definition
}

func newToolset(tools []Tool, output schema.Strict) (*toolset, error) {
	set := &toolset{tools: slices.Clone(tools)}
	names := map[string]bool{}
	var strictTools int
	for _, t := range set.tools {
		def, strict, err := t.define()
		if err != nil {
			return nil, invalid("tool %q cannot be used: %w", t.name, err)
		}
		if names[t.name] {
			return nil, invalid("two tools are named %q; rename one in Config.Tools", t.name)
		}
		names[t.name] = true
		if t.strict {
			strictTools++
		}
		output.Optional, output.Unions = output.Optional+strict.Optional, output.Unions+strict.Unions
		set.definitions = append(set.definitions, def)
	}
	if strictTools > maxStrictTools || output.Optional > maxStrictOptional || output.Unions > maxStrictUnions {
		return nil, invalid("the API enforces at most %d strict tools, %d optional fields and %d nullable or union fields, and these schemas have %d, %d and %d; require more fields or make fewer tools Strict",
			maxStrictTools, maxStrictOptional, maxStrictUnions, strictTools, output.Optional, output.Unions)
	}
	return set, nil
}

func (t *Tool) define() (def definition, strict schema.Strict, err error) {
	switch {
	case t.err != nil:
		return def, strict, t.err
	case t.input == nil || t.call == nil && !t.delegates():
		return def, strict, errors.New("make it with NewTool")
	case !schema.IsName(t.name, "_-"):
		return def, strict, errors.New("a name is 1 to 64 ASCII letters, digits, dashes or underscores")
	case t.timeout < 0 || t.maxResult < 0:
		return def, strict, errors.New("its Timeout and MaxResult cannot be negative")
	}
	if err := t.input.CheckToolInput(); err != nil {
		return def, strict, err
	}
	input := t.input.JSON
	if t.strict {
		strict, err = t.input.Strict()
		if err != nil {
			return def, strict, fmt.Errorf("it is Strict, and %w", err)
		}
		input = strict.JSON + strictField
	}
	text := `{"name":` + wire.Quote(t.name) + `,"description":` + wire.Quote(cmp.Or(t.description, t.name)) + `,"input_schema":` + input + `}`
	return definition{Name: t.name, JSON: text}, strict, nil
}

func (s *toolset) find(name string) *Tool {
	if i := slices.IndexFunc(s.tools, func(t Tool) bool { return t.name == name }); i >= 0 {
		return &s.tools[i]
	}
	return nil
}

// private reports whether any tool here or in a sub-agent is [Private].
func (s *toolset) private() bool {
	return slices.ContainsFunc(s.tools, func(t Tool) bool { return t.private || t.agent != nil && t.agent.tools.private() })
}

// mayNeedApproval reports whether any tool here or in a sub-agent has a rule for that.
func (s *toolset) mayNeedApproval() bool {
	return slices.ContainsFunc(s.tools, func(t Tool) bool {
		return t.needsApproval != nil || t.agent != nil && t.agent.tools.mayNeedApproval()
	})
}

// prefaces returns those of the tools, each name once.
func (s *toolset) prefaces() []preface {
	var all []preface
	for _, t := range s.tools {
		isRepeat := slices.ContainsFunc(all, func(p preface) bool { return p.name == t.preface.name })
		if t.preface.text != nil && !isRepeat {
			all = append(all, t.preface)
		}
	}
	return all
}

func (s *toolset) searches() bool {
	return slices.ContainsFunc(s.tools, func(t Tool) bool { return t.search != nil })
}

// offered returns the definitions to send. With direct set, a web search is the
// server's own tool and not a sub-agent that has it.
func (s *toolset) offered(direct bool) []definition {
	defs := slices.Clone(s.definitions)
	for i, t := range s.tools {
		if direct && t.search != nil {
			defs[i] = t.search.definition()
		}
	}
	return defs
}

// searches is the most server-side searches that one request can cause.
func searches(defs []definition) (n int) {
	for _, d := range defs {
		n += d.Searches
	}
	return n
}

// with returns the set with more tools, in place of any with the same names.
func (s *toolset) with(more []Tool, output Output) (*toolset, error) {
	if len(more) == 0 {
		return s, nil
	}
	kept := slices.DeleteFunc(slices.Clone(s.tools), func(t Tool) bool { return hasTool(more, t.name) })
	return newToolset(append(kept, more...), output.strict)
}

func hasTool(tools []Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t Tool) bool { return t.name == name })
}

// toolChange is the difference between two lists of tools.
type toolChange struct {
	added   []definition
	removed []string
}

func toolsChanged(from, to []definition) (c toolChange) {
	for _, d := range to {
		// A server-side search stays as it began.
		if !slices.ContainsFunc(from, func(t definition) bool { return t == d || t.Name == d.Name && t.Searches > 0 }) {
			c.added = append(c.added, d)
		}
	}
	for _, t := range from {
		if !slices.ContainsFunc(to, func(d definition) bool { return d.Name == t.Name }) {
			c.removed = append(c.removed, t.Name)
		}
	}
	return c
}

// blocks tell Claude of the change.
func (c toolChange) blocks() (blocks []wire.Block) {
	for _, d := range c.added {
		blocks = append(blocks, wire.AddTool(d.JSON))
	}
	for _, name := range c.removed {
		blocks = append(blocks, wire.RemoveTool(name))
	}
	return blocks
}
