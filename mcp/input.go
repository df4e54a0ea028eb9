package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/schema"
)

// An input is a tool's schema in a form that the API accepts, and the way back.
type input struct {
	shown []byte
	// full is nil if shown says all that the server's schema does.
	full *schema.Schema
	// renamed has the server's name for each property that is shown under another.
	renamed map[string]string
}

func newInput(listed any) (*input, error) {
	root := node{}
	// The copy leaves the SDK's list as it was. No schema at all means no input.
	if listed != nil && json.Unmarshal(compact(listed), &root) != nil {
		return nil, errors.New("its schema is not an object")
	}
	walk(root, upgrade)
	if kinds, _ := root["type"].([]any); root["type"] == nil || slices.Contains(kinds, "object") {
		root["type"] = "object"
	} else if root["type"] != "object" {
		return nil, errors.New("its input is not an object")
	}
	full, err := parse(root)
	if err != nil {
		return nil, err
	}
	if full.CheckToolInput() == nil && root["$ref"] == nil {
		return &input{shown: []byte(full.JSON)}, nil
	}
	in := &input{full: full, renamed: map[string]string{}}
	shown, err := parse(in.rename(flatten(root)))
	if err != nil {
		return nil, err
	}
	in.shown = []byte(shown.JSON)
	return in, shown.CheckToolInput()
}

func parse(root node) (_ *schema.Schema, err error) {
	walk(root, func(n node) {
		if err == nil {
			_, err = applicable(root, n, sameValue)
		}
	})
	if err != nil {
		return nil, err
	}
	return schema.Parse(compact(root))
}

// flatten returns a looser schema with the properties of all the alternatives at
// its root. The original goes to $defs, for Claude to read and references to reach.
func flatten(root node) node {
	const kept = "server_input"
	refers := false
	walk(root, func(n node) {
		if ref, ok := n["$ref"].(string); ok && !strings.HasPrefix(ref, "#/$defs/") {
			n["$ref"], refers = "#/$defs/"+kept+ref[1:], true
		}
	})
	defs := object(root, "$defs")
	delete(root, "$defs")
	flat := node{"type": "object", "$defs": defs}
	defs[kept] = root
	alternatives, _ := applicable(flat, root, "allOf anyOf oneOf") // parse has checked them
	always, _ := applicable(flat, root, "allOf")
	flat["properties"] = mergeProperties(alternatives)
	var required []any
	for _, n := range always {
		names, _ := n["required"].([]any)
		for _, name := range names {
			if !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	if required != nil {
		flat["required"] = required
	}
	if description, ok := root["description"].(string); ok {
		describe(flat, description)
	}
	if len(alternatives) > 1 {
		describe(flat, "The input must also match #/$defs/"+kept+".")
	} else if !refers {
		delete(defs, kept)
	}
	if len(defs) == 0 {
		delete(flat, "$defs")
	}
	return flat
}

func mergeProperties(alternatives []node) node {
	forms := map[string][]any{}
	for _, n := range alternatives {
		properties, _ := n["properties"].(node)
		for name, form := range properties {
			if !slices.ContainsFunc(forms[name], func(other any) bool { return reflect.DeepEqual(form, other) }) {
				forms[name] = append(forms[name], form)
			}
		}
	}
	merged := node{}
	for name, list := range forms {
		merged[name] = list[0]
		if len(list) > 1 {
			merged[name] = node{"anyOf": list}
		}
	}
	return merged
}

// rename gives new names to the properties whose own the API refuses.
func (in *input) rename(flat node) node {
	const marks = "_.-"
	properties := object(flat, "properties")
	required, _ := flat["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if schema.IsName(name, marks) {
			continue
		}
		shown := legal(name, marks)
		if properties[shown] != nil {
			shown = hashed(name)
		}
		form := node{}
		if original, ok := properties[name].(node); ok {
			maps.Copy(form, original)
		}
		describe(form, fmt.Sprintf("(The field %q.)", name))
		delete(properties, name)
		properties[shown], in.renamed[shown] = form, name
		if i := slices.Index(required, any(name)); i >= 0 {
			required[i] = shown
		}
	}
	return flat
}

// arguments returns what to send for an input that matches the shown schema, or
// how it fails the server's.
func (in *input) arguments(given json.RawMessage) (json.RawMessage, error) {
	if in.full == nil {
		return given, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(given, &fields); err != nil {
		return nil, err
	}
	arguments := map[string]json.RawMessage{}
	for shown, value := range fields {
		name := cmp.Or(in.renamed[shown], shown)
		if arguments[name] != nil {
			return nil, fmt.Errorf("%q is given twice", name)
		}
		arguments[name] = value
	}
	data := compact(arguments)
	return data, in.full.Validate(data)
}
