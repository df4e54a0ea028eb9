package claudetest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A schemaReport says how a schema fares as that of a strict tool or of JSON output.
type schemaReport struct {
	flaw     string // the first thing that no model accepts
	foreign  string // the first keyword from outside JSON Schema
	optional int
	unions   int
}

// Limits on the strict schemas of one request.
const (
	maxStrictTools = 20
	maxOptional    = 24
	maxUnions      = 16
	maxSchemaNodes = 5000 // with references expanded; the API's own bound is not published
)

const tooComplex = "Schema is too complex for compilation."

var unsupportedPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(\?<?[=!]|(^|[^\\])(\\\\)*\\[1-9bB]|\{\d*,?\d{4,}\}`)
})

type schemaWalker struct {
	schemaReport
	root  gjson.Result
	refs  []string // being expanded
	nodes int
}

func inspectSchema(root gjson.Result) schemaReport {
	w := schemaWalker{root: root}
	w.walk(root)
	return w.schemaReport
}

func (w *schemaWalker) reject(broken bool, format string, args ...any) {
	if broken && w.flaw == "" {
		w.flaw = fmt.Sprintf(format, args...)
	}
}

func (w *schemaWalker) walk(schema gjson.Result) {
	w.nodes++
	w.reject(w.nodes > maxSchemaNodes, tooComplex)
	w.reject(!schema.IsObject(), "Invalid schema: a schema must be an object, not %s", cmp.Or(schema.Raw, "absent"))
	if w.flaw != "" {
		return
	}
	f := schema.Map()
	if slices.ContainsFunc(f["type"].Array(), func(t gjson.Result) bool { return t.Str == "object" }) || f["properties"].Exists() {
		w.reject(f["additionalProperties"].Type != gjson.False, "For 'object' type, 'additionalProperties' must be explicitly set to false")
	}
	for key, v := range schema.ForEach {
		w.keyword(key.Str, v, f)
	}
}

func (w *schemaWalker) keyword(key string, v gjson.Result, siblings fields) {
	switch key {
	case "properties":
		w.properties(v, siblings["required"].Array())
	case "items":
		w.walk(v)
	case "$ref":
		w.follow(v.Str)
	case "anyOf":
		for _, other := range []string{"type", "properties", "items", "required", "enum", "const"} {
			w.reject(siblings[other].Exists(), "Invalid schema: 'anyOf' cannot be combined with '%s'", other)
		}
		for _, member := range v.Array() {
			w.walk(member)
		}
	case "allOf":
		w.allOf(v.Array())
	case "enum", "const":
		w.reject(siblings["type"].IsArray(), "Invalid schema: Enum value %s does not match declared type '%s'", v.Get("0").Raw, siblings["type"].Raw)
		for _, item := range v.Array() {
			w.reject(item.Type == gjson.JSON, "Invalid schema: '%s' supports only scalar values", key)
		}
	case "minItems":
		w.reject(v.Int() > 1, "Invalid schema: 'minItems' values other than 0 or 1 are not supported")
	case "pattern":
		w.reject(unsupportedPattern().MatchString(v.Str), "Invalid schema: unsupported regex feature in pattern %s", v.Raw)
	case "format":
		w.reject(!oneOf(v.Str, "date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"),
			"Invalid schema: format '%s' is not supported", v.Str)
	case "oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "maxItems", "uniqueItems", "contains", "minContains", "maxContains",
		"prefixItems", "patternProperties", "propertyNames", "minProperties", "maxProperties", "if", "then", "else":
		w.reject(true, "Invalid schema: property '%s' is not supported", key)
	case "type", "required", "additionalProperties", "default", "title", "description", "examples", "deprecated",
		"readOnly", "writeOnly", "contentEncoding", "contentMediaType", "$defs", "definitions", "$schema", "$id", "$comment":
	default:
		w.foreign = cmp.Or(w.foreign, key)
	}
}

func (w *schemaWalker) properties(properties gjson.Result, required []gjson.Result) {
	for name, property := range properties.ForEach {
		if !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str }) {
			w.optional++
		}
		if property.Get("anyOf").Exists() || len(property.Get("type").Array()) > 1 {
			w.unions++
		}
		w.walk(property)
	}
}

func (w *schemaWalker) allOf(members []gjson.Result) {
	kind := ""
	for _, member := range members {
		f := member.Map()
		w.reject(len(members) > 1 && (f["$ref"].Exists() || f["anyOf"].Exists() || f["allOf"].Exists()),
			"Invalid schema: one of several 'allOf' members holds '$ref', 'anyOf' or 'allOf'")
		kind = cmp.Or(kind, f["type"].Str)
		w.reject(!oneOf(f["type"].Str, "", kind), "Invalid schema: the members of 'allOf' conflict")
		w.walk(member)
	}
}

func (w *schemaWalker) follow(ref string) {
	path, local := strings.CutPrefix(ref, "#")
	w.reject(!local, "Invalid schema: external reference %q is not supported", ref)
	w.reject(ref == "#" || slices.Contains(w.refs, ref),
		"Invalid schema: Circular reference detected in schema definitions: %s. Self-referencing or mutually-referencing definitions are not supported.", ref)
	target := w.root
	for _, step := range strings.Split(path, "/")[1:] {
		target = target.Get(gjson.Escape(step))
	}
	w.reject(!target.Exists(), "Invalid schema: reference %q is not defined", ref)
	w.refs = append(w.refs, ref)
	w.walk(target)
	w.refs = w.refs[:len(w.refs)-1]
}
