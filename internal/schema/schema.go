// Package schema makes JSON Schemas from Go types, narrows them to what the API
// can enforce, and validates against the original.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// Schema is a JSON Schema that is ready to validate with.
type Schema struct {
	// JSON is compact, with keys in the order given.
	JSON     string
	resolved *jsonschema.Resolved
}

// maxBytes is above any schema that the API could compile.
const maxBytes = 1 << 20

// Parse reads a schema. It never loads a remote reference.
func Parse(data []byte) (*Schema, error) {
	if len(data) > maxBytes {
		return nil, errors.New("the schema is over 1 MiB")
	}
	var s jsonschema.Schema
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if err := checkTypes(gjson.ParseBytes(data), ""); err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &Schema{JSON: gjson.GetBytes(data, "@ugly").Raw, resolved: resolved}, nil
}

// plainWords shortens the validator's messages.
var plainWords = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("validating root: ", "", "validating /properties/", "", "/properties/", ".", `"`, "")
})

// Validate checks a JSON document. Its error is written for Claude to act on.
func (s *Schema) Validate(document []byte) error {
	var value any
	if err := json.Unmarshal(document, &value); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(plainWords().Replace(err.Error()))
	}
	return nil
}

// IsName reports whether name is 1 to 64 ASCII letters, digits and marks.
func IsName(name, marks string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= 64 && strings.Trim(name, alphanumeric+marks) == ""
}

// CheckToolInput reports why the API would refuse s as the input of a tool.
func (s *Schema) CheckToolInput() (err error) {
	root := gjson.Parse(s.JSON)
	if root.Get("type").Str != "object" {
		return errors.New(`its input must be an object: use a struct, or a schema with "type": "object"`)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if root.Get(keyword).Exists() {
			return fmt.Errorf("its schema has %s at the root; move that into a property", keyword)
		}
	}
	root.Get("properties").ForEach(func(key, _ gjson.Result) bool {
		if !IsName(key.Str, "_.-") {
			err = fmt.Errorf("its property %q must be 1 to 64 ASCII letters, digits, dots, dashes or underscores; set a json tag", key.Str)
		}
		return err == nil
	})
	return err
}
