package agents

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/parse"
)

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// scalar returns a function that reads a single value into to. A list, a mapping
// or a null is read as empty text, which read refuses with its own advice.
func scalar[T any](to *T, read func(string) (T, error)) func(*yaml.Node) error {
	return func(n *yaml.Node) (err error) {
		var text string
		if n.Kind == yaml.ScalarNode && !isNull(n) {
			text = strings.TrimSpace(n.Value)
		}
		*to, err = read(text)
		return err
	}
}

func parseText(s string) (string, error) {
	if s == "" {
		return "", errors.New("give some text, in quotes if it starts with a symbol")
	}
	return s, nil
}

func parseName(s string) (string, error) {
	if strings.Contains(s, "\n") {
		return "", errors.New("give it on one line")
	}
	return parseText(s)
}

func parseEffort(s string) (shirabe.Effort, error) { return parse.OneOf(s, parse.Efforts()...) }

// list returns the items of a YAML list, or of text with commas.
func list(n *yaml.Node) ([]yaml.Node, error) {
	errNoList := errors.New("give a list of names, such as [a, b]")
	var items []yaml.Node
	switch {
	case isNull(n):
	case n.Kind == yaml.ScalarNode:
		isSeparator := func(r rune) bool { return strings.ContainsRune(",、，\n", r) }
		for item := range strings.FieldsFuncSeq(n.Value, isSeparator) {
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, yaml.Node{Value: item, Line: n.Line})
			}
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			if item.Kind != yaml.ScalarNode {
				return nil, errNoList
			}
			items = append(items, *item)
		}
	default:
		return nil, errNoList
	}
	return items, nil
}
