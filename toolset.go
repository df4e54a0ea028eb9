package shirabe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/schema"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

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
