package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Strict is a schema in the subset that the API can enforce.
type Strict struct {
	JSON string
	// Optional and Unions count the properties of which a request may have few.
	Optional, Unions int
}

const maxDepth = 64

var formats = []string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}

// notBesideUnion are the keywords that we would send and that anyOf cannot have
// beside it.
var notBesideUnion = []string{"type", "properties", "required", "items", "enum", "const", "allOf", "$ref"}

// Strict narrows s. A constraint that the API cannot enforce moves into the
// description, where Claude reads it; [Schema.Validate] still checks it.
func (s *Schema) Strict() (Strict, error) {
	n := narrower{root: gjson.Parse(s.JSON), followed: map[string]bool{}}
	n.out.JSON = n.node(n.root, "", 0)
	return n.out, n.err
}

type narrower struct {
	root     gjson.Result
	followed map[string]bool // by reference: false while inside it, true once known to end
	out      Strict
	err      error
}

func (n *narrower) fail(path, problem string) string {
	n.err = cmp.Or(n.err, fmt.Errorf("%s %s", cmp.Or(strings.TrimPrefix(path, "."), "the root"), problem))
	return "{}"
}

func (n *narrower) node(s gjson.Result, path string, depth int) string {
	has := func(keyword string) bool { return s.Get(gjson.Escape(keyword)).Exists() }
	union := has("anyOf") || has("oneOf")
	switch {
	case depth > maxDepth:
		return n.fail(path, "is nested too deeply")
	case union && (slices.ContainsFunc(notBesideUnion, has) || has("anyOf") && has("oneOf")):
		return n.fail(path, "has anyOf or oneOf beside other constraints; move those into each alternative")
	case !canCombine(s.Get("allOf").Array()):
		return n.fail(path, "has an allOf that the API cannot combine; merge its members into one schema")
	case !union && !slices.ContainsFunc([]string{"type", "enum", "const", "allOf", "$ref", "properties"}, has):
		return n.fail(path, "may be any value, which the API cannot enforce; give it a type")
	}
	// The API refuses a list of types beside the values themselves, which say it all.
	listsValues := s.Get("type").IsArray() &&
		(has("enum") && enforceable("enum", s.Get("enum")) || has("const") && enforceable("const", s.Get("const")))
	var fields, notes []string
	var description string
	add := func(key, value string) { fields = append(fields, quote(key)+":"+value) }
	s.ForEach(func(k, v gjson.Result) bool {
		switch key := k.Str; key {
		case "description":
			description = v.Str
		case "properties":
			add(key, n.members(v, s.Get("required"), path, depth))
		case "$defs", "definitions":
			add(key, n.members(v, gjson.Result{}, path, depth))
		case "items":
			add(key, n.node(v, path+"[]", depth+1))
		case "anyOf", "oneOf", "allOf":
			var list []string
			for _, alternative := range v.Array() {
				list = append(list, n.node(alternative, path, depth+1))
			}
			add(strings.Replace(key, "oneOf", "anyOf", 1), "["+strings.Join(list, ",")+"]")
		case "$ref":
			if err := n.follow(v.Str); err != nil {
				n.fail(path, err.Error())
			}
			add(key, v.Raw)
		case "nullable":
			n.fail(path, `uses "nullable", which is not JSON Schema; add "null" to its type, and null to its enum if it has one`)
		case "type":
			if !listsValues {
				add(key, v.Raw)
			}
		case "enum":
			if enforceable(key, v) {
				add(key, valuesOfType(v, s.Get("type")))
			} else {
				notes = append(notes, key+": "+v.Raw)
			}
		case "additionalProperties", "$schema", "$id", "$comment":
		default:
			if enforceable(key, v) {
				add(key, v.Raw)
			} else {
				notes = append(notes, key+": "+v.Raw)
			}
		}
		return true
	})
	if has("properties") || !listsValues && strings.Contains(s.Get("type").Raw, `"object"`) {
		n.closeObject(s, path)
		if !has("type") {
			add("type", `"object"`)
		}
		add("additionalProperties", "false")
	}
	if len(notes) > 0 {
		description = strings.TrimSpace(description + " (" + strings.Join(notes, ", ") + ")")
	}
	if description != "" {
		add("description", quote(description))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func enforceable(keyword string, value gjson.Result) bool {
	switch keyword {
	case "required", "title", "default":
		return true
	case "const":
		return value.Type != gjson.JSON
	case "enum":
		return !slices.ContainsFunc(value.Array(), func(v gjson.Result) bool { return v.Type == gjson.JSON })
	case "format":
		return slices.Contains(formats, value.Str)
	case "minItems":
		return value.Int() <= 1
	}
	return false
}

// valuesOfType returns an enum without the values that a list of types rules out,
// so that it means the same without that list.
func valuesOfType(enum, types gjson.Result) string {
	if !types.IsArray() {
		return enum.Raw
	}
	var kept []string
	for _, value := range enum.Array() {
		var allowed bool
		switch value.Type {
		case gjson.Null:
			allowed = lists(types, "null")
		case gjson.String:
			allowed = lists(types, "string")
		case gjson.Number:
			allowed = lists(types, "number") || lists(types, "integer") && value.Num == math.Trunc(value.Num)
		default:
			allowed = lists(types, "boolean")
		}
		if allowed {
			kept = append(kept, value.Raw)
		}
	}
	return "[" + strings.Join(kept, ",") + "]"
}

// canCombine reports whether the API takes these as the members of an allOf.
// Objects always conflict, since each is closed to the other's properties.
func canCombine(members []gjson.Result) bool {
	var kind string
	return len(members) < 2 || !slices.ContainsFunc(members, func(m gjson.Result) bool {
		own := m.Get("type").Raw
		kind = cmp.Or(kind, own)
		has := func(keyword string) bool { return m.Get(gjson.Escape(keyword)).Exists() }
		return own != "" && own != kind || slices.ContainsFunc([]string{"$ref", "anyOf", "oneOf", "allOf", "properties"}, has)
	})
}

// members puts the required ones first. Before the 5.6 models, an optional
// property that is listed ahead of a required one can be lost.
func (n *narrower) members(object, required gjson.Result, path string, depth int) string {
	var first, rest []string
	for name, s := range object.ForEach {
		member := name.Raw + ":" + n.node(s, path+"."+name.Str, depth+1)
		if lists(required, name.Str) {
			first = append(first, member)
		} else {
			rest = append(rest, member)
		}
	}
	return "{" + strings.Join(append(first, rest...), ",") + "}"
}

func lists(names gjson.Result, name string) bool {
	return slices.ContainsFunc(names.Array(), func(r gjson.Result) bool { return r.Str == name })
}

// closeObject checks that an object can do without additional properties, and
// counts those that it has.
func (n *narrower) closeObject(s gjson.Result, path string) {
	more, properties := s.Get("additionalProperties"), s.Get("properties").Map()
	if more.IsObject() || len(properties) == 0 && more.Raw != "false" {
		n.fail(path, "is a map, which the API cannot enforce; use a struct, or a list of key and value pairs")
	}
	required := s.Get("required")
	for name, p := range properties {
		if !lists(required, name) {
			n.out.Optional++
		}
		if p.Get("type").IsArray() || p.Get("anyOf").Exists() || p.Get("oneOf").Exists() {
			n.out.Unions++
		}
	}
}

// follow checks that a reference is to a definition that does not lead back.
func (n *narrower) follow(ref string) (err error) {
	if ends, seen := n.followed[ref]; ends {
		return nil
	} else if seen || ref == "#" {
		return errors.New("is recursive, which the API cannot enforce; flatten it into a list")
	}
	steps := strings.Split(ref, "/")
	if len(steps) != 3 || steps[0] != "#" || steps[1] != "$defs" && steps[1] != "definitions" {
		return fmt.Errorf("refers to %s; only #/$defs/NAME can be enforced", ref)
	}
	n.followed[ref] = false
	var walk func(k, v gjson.Result) bool
	walk = func(k, v gjson.Result) bool {
		if k.Str == "$ref" && v.Type == gjson.String {
			err = n.follow(v.Str)
		} else if v.Type == gjson.JSON {
			v.ForEach(walk)
		}
		return err == nil
	}
	n.root.Get(gjson.Escape(steps[1]) + "." + gjson.Escape(steps[2])).ForEach(walk)
	n.followed[ref] = err == nil
	return err
}

func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}
