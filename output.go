package shirabe

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/schema"
)

// Output is the shape of a typed answer. The API keeps Claude to the part of it
// that it can enforce; all of it is then validated here, and a mismatch gets one
// repair. Where the API cannot or will not enforce it, Claude is shown the schema
// instead. [New] reports a shape that cannot work, such as a map or recursion.
type Output struct {
	schema *schema.Schema
	strict schema.Strict
	err    error
}

// OutputOf is the shape of the Go type T, by the rules of [NewTool]. Read the
// answer with [Result.Decode].
func OutputOf[T any]() Output { return newOutput(schema.For(reflect.TypeFor[T]())) }

// OutputSchema is the shape that a JSON Schema describes.
func OutputSchema(jsonSchema []byte) Output { return newOutput(schema.Parse(jsonSchema)) }

func newOutput(s *schema.Schema, err error) Output {
	if err != nil {
		return Output{err: err}
	}
	strict, err := s.Strict()
	return Output{schema: s, strict: strict, err: err}
}

// format is the request's output_config.format, or "" for plain text.
func (o Output) format() string {
	if o.schema == nil {
		return ""
	}
	return `{"type":"json_schema","schema":` + o.strict.JSON + `}`
}

// accept checks an answer that was asked for in the given format, and returns it
// as the schema spells it. If the agent no longer has that schema, all that can be
// checked is that it is JSON.
func (o Output) accept(format, answer string) ([]byte, error) {
	document := []byte(unwrapJSON(answer))
	if o.format() == format {
		return o.schema.Accept(document)
	}
	if !json.Valid(document) {
		return nil, errors.New("not JSON")
	}
	return document, nil
}

// unwrapJSON returns the JSON in an answer that has a code fence or a few words
// around it, as one may when no schema is enforced. Any other answer is returned
// as it is, so one that holds two values is not taken for either.
func unwrapJSON(answer string) string {
	if json.Valid([]byte(answer)) {
		return answer
	}
	inner := answer
	if pieces := strings.Split(answer, "\n```"); len(pieces) == 3 {
		inner = pieces[1] // The words outside a fence may have brackets of their own.
	}
	start, end := strings.IndexAny(inner, "{["), strings.LastIndexAny(inner, "}]")
	if start < 0 || end < start || !json.Valid([]byte(inner[start:end+1])) {
		return answer
	}
	return inner[start : end+1]
}
