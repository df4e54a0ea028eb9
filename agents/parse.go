package agents

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/parse"
	"github.com/shirabe-agent/shirabe/internal/schema"
)

// A parser fills in one File.
type parser struct {
	*loader
	file *File
	dir  string
}

// A field is a key, and the way to read its value.
type field struct {
	key  string
	read func(*yaml.Node) error
}

func (l *loader) parse(f *File, text, dir string) (*File, error) {
	p := &parser{l, f, dir}
	front, body, err := splitFrontMatter(text)
	if err != nil {
		return nil, p.at(1, err)
	}
	f.System = strings.TrimSpace(body)
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(front), &doc); err != nil {
		line := 0
		if bad, ok := errors.AsType[*yaml.LoadError](err); ok {
			line = bad.Mark.Line
			err = errors.New(bad.Message)
		}
		return nil, p.at(line, fmt.Errorf("this is not YAML (%w); indent with spaces, and quote text that has a colon or starts with a symbol", err))
	}
	if len(doc.Content) > 0 && !isNull(doc.Content[0]) {
		if err := p.mapping(doc.Content[0], p.fields()); err != nil {
			return nil, err
		}
	}
	if f.Name == "" {
		return nil, p.at(1, errors.New("the agent has no name; add a line such as `name: helper`"))
	}
	return f, nil
}

// splitFrontMatter returns the YAML and the prompt. The YAML is led by as many
// blank lines as came before it, so that its errors have the file's line numbers.
func splitFrontMatter(text string) (front, body string, err error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	lines := slices.Collect(strings.Lines(text))
	opening := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if opening < 0 || !isFence(lines[opening]) {
		return "", "", errNoFrontMatter()
	}
	rest := lines[opening+1:]
	closing := slices.IndexFunc(rest, isFence)
	if closing < 0 {
		return "", "", errors.New("the front matter does not end; put a line of --- before the prompt")
	}
	front = strings.Repeat("\n", opening+1) + strings.Join(rest[:closing], "")
	return front, strings.Join(rest[closing+1:], ""), nil
}

func errNoFrontMatter() error {
	return errors.New("an agent file starts with a line of ---, then settings such as `name: helper`, another ---, and the prompt")
}

// at gives err a line of the file, unless it is nil or already has a place.
func (p *parser) at(line int, err error) error {
	if err == nil || hasPlace(err) {
		return err
	}
	return &Error{Path: p.file.path, Line: line, Err: err}
}

func hasPlace(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

func (p *parser) fields() []field {
	f := p.file
	return []field{
		{"name", scalar(&f.Name, parseName)},
		{"description", scalar(&f.Description, parseText)},
		{"model", scalar(&f.Model, parseText)},
		{"effort", scalar(&f.Effort, parseEffort)},
		{"tools", p.tools},
		{"limits", func(n *yaml.Node) error { return p.mapping(n, limitFields(&f.Limits)) }},
		{"output", p.output},
		{"agents", p.agents},
	}
}

func limitFields(l *shirabe.Limits) []field {
	return []field{
		{"max_cost", scalar(&l.MaxCost, parse.Dollars)},
		{"max_turns", scalar(&l.MaxTurns, parse.Count)},
		{"max_tool_calls", scalar(&l.MaxToolCalls, parse.Count)},
		{"max_tokens", scalar(&l.MaxTokens, parse.Count)},
		{"timeout", scalar(&l.Timeout, parse.Duration)},
	}
}

func keysOf(fields []field) (keys []string) {
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	return keys
}

// mapping reads each key of n with its field.
func (p *parser) mapping(n *yaml.Node, fields []field) error {
	if n.Kind != yaml.MappingNode {
		keys := strings.Join(keysOf(fields), ", ")
		return p.at(n.Line, fmt.Errorf("write a line of `key: value` for each setting; the keys are %s", keys))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if seen[key.Value] {
			return p.at(key.Line, fmt.Errorf("%s is given twice; remove one", key.Value))
		}
		seen[key.Value] = true
		if err := readField(fields, key.Value, value); err != nil {
			return p.at(key.Line, err)
		}
	}
	return nil
}

func readField(fields []field, key string, value *yaml.Node) error {
	keys := keysOf(fields)
	i := slices.Index(keys, key)
	switch {
	case i < 0 && slices.Contains(keysOf(limitFields(new(shirabe.Limits))), key):
		return fmt.Errorf("unknown key %q; indent it under `limits:`", key)
	case i < 0:
		return fmt.Errorf("unknown key %q; use %s", key, strings.Join(keys, ", "))
	}
	err := fields[i].read(value)
	if err == nil || hasPlace(err) {
		return err
	}
	return fmt.Errorf("%s: %w", key, err)
}

func (p *parser) tools(n *yaml.Node) error {
	items, err := list(n)
	if err != nil {
		return err
	}
	f := p.file
	f.Tools = []string{}
	f.toolLines = map[string]int{}
	for _, item := range items {
		if item.Value == "none" || slices.Contains(f.Tools, item.Value) {
			continue
		}
		f.Tools = append(f.Tools, item.Value)
		f.toolLines[item.Value] = item.Line
	}
	return nil
}

func (p *parser) agents(n *yaml.Node) error {
	items, err := list(n)
	if err != nil {
		return err
	}
	for _, item := range items {
		if err := p.addSubAgent(item.Value); err != nil {
			return p.at(item.Line, err)
		}
	}
	return nil
}

func (p *parser) addSubAgent(path string) error {
	sub, err := p.load(p.resolve(path))
	switch {
	case err != nil:
		return err
	case !schema.IsName(sub.Name, "_-"):
		return fmt.Errorf("a sub-agent's name is a tool's, so give %s a name of up to 64 ASCII letters, digits, dashes or underscores", path)
	case sub.Description == "":
		return fmt.Errorf("%s needs a description, which tells Claude when to use it", path)
	case slices.ContainsFunc(p.file.Agents, func(other *File) bool { return other.Name == sub.Name }):
		return fmt.Errorf("two sub-agents are named %q; rename one", sub.Name)
	}
	p.file.Agents = append(p.file.Agents, sub)
	return nil
}

func (p *parser) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
}
