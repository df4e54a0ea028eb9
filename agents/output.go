package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe/internal/schema"
)

// output reads a JSON Schema that is written in place, or the path of one.
func (p *parser) output(n *yaml.Node) (err error) {
	var data []byte
	switch {
	case n.Kind == yaml.MappingNode:
		data, err = p.appendJSON(nil, n)
	case n.Kind != yaml.ScalarNode || isNull(n):
		err = errors.New("give a JSON Schema, or the path of a file that has one")
	case json.Valid([]byte(n.Value)):
		data = []byte(n.Value)
	default:
		var text string
		text, err = p.readText(p.resolve(n.Value))
		data = []byte(text)
	}
	if err != nil {
		return err
	}
	parsed, err := schema.Parse(data)
	if err != nil {
		return err
	}
	if _, err := parsed.Strict(); err != nil {
		return err
	}
	// Marshal escapes as a stored File would be, so that both give the same bytes.
	p.file.Output, err = json.Marshal(json.RawMessage(parsed.JSON))
	return err
}

// appendJSON keeps the order of keys, which is the order in which Claude writes
// the fields.
func (p *parser) appendJSON(b []byte, n *yaml.Node) (_ []byte, err error) {
	switch n.Kind {
	case yaml.MappingNode:
		b = append(b, '{')
		for pair := range slices.Chunk(n.Content, 2) {
			b = appendString(b, pair[0].Value)
			b = append(b, ':')
			b, err = p.appendJSON(b, pair[1])
			if err != nil {
				return nil, err
			}
			b = append(b, ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), '}'), nil
	case yaml.SequenceNode:
		b = append(b, '[')
		for _, item := range n.Content {
			b, err = p.appendJSON(b, item)
			if err != nil {
				return nil, err
			}
			b = append(b, ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), ']'), nil
	case yaml.AliasNode:
		return nil, p.at(n.Line, errors.New("a schema cannot have a YAML alias; use $defs and $ref"))
	}
	if tag := n.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		return appendString(b, n.Value), nil
	}
	var value any
	var data []byte
	err = n.Decode(&value)
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err != nil {
		return nil, p.at(n.Line, fmt.Errorf("%s has no form in JSON; put it in quotes", n.Value))
	}
	return append(b, data...), nil
}

func appendString(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return append(b, quoted...)
}
