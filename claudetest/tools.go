package claudetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A tool is one entry of a request's tools.
type tool struct {
	name     string
	kind     string // "custom", or the versioned type of a built-in tool
	deferred bool
	maxUses  int
	strict   *schemaReport

	tokens            int
	meaning, cacheKey uint64
	markers           []time.Duration
	flaw              string
}

func parseTools(list gjson.Result) []*tool {
	var tools []*tool
	for _, v := range list.Array() {
		tools = append(tools, parseTool(v))
	}
	return tools
}

func parseTool(v gjson.Result) *tool {
	f := v.Map()
	schema := f["input_schema"]
	written := rendered(schema.Raw)
	t := &tool{
		name:     f["name"].Str,
		kind:     cmp.Or(f["type"].Str, "custom"),
		deferred: f["defer_loading"].Bool(),
		maxUses:  int(f["max_uses"].Int()),
		tokens:   Tokens(f["name"].Str) + Tokens(f["description"].Str) + Tokens(written),
		meaning:  digest(v),
	}
	t.cacheKey = mix(t.meaning, hashString(written))
	var ttl time.Duration
	ttl, t.flaw = parseMarker(f["cache_control"])
	if ttl > 0 {
		t.markers = []time.Duration{ttl}
	}
	if f["allowed_domains"].IsArray() && f["blocked_domains"].IsArray() {
		t.flaw = "allowed_domains and blocked_domains cannot both be set"
	}
	if t.kind == "custom" {
		t.flaw = cmp.Or(t.flaw, customToolFlaw(t.name, schema))
	}
	if f["strict"].Bool() {
		t.strict = new(inspectSchema(schema))
	}
	return t
}

func customToolFlaw(name string, schema gjson.Result) string {
	switch {
	case !isName(name, "_-", 128):
		return "name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'"
	case schema.Get("type").Str != "object":
		return "input_schema.type: Input should be 'object'"
	case schema.Get("oneOf").Exists() || schema.Get("allOf").Exists() || schema.Get("anyOf").Exists():
		return "input_schema does not support oneOf, allOf, or anyOf at the top level"
	}
	for key := range schema.Get("properties").Map() {
		if !isName(key, "_.-", 64) {
			return "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
		}
	}
	return ""
}

func (t *tool) isWait() bool { return strings.HasPrefix(t.kind, "wait_") }

// tool returns the declared tool of that name, or nil.
func (x *exchange) tool(name string) *tool {
	if i := slices.Index(x.req.Tools, name); i >= 0 {
		return x.tools[i]
	}
	return nil
}

func (x *exchange) checkTools() {
	for i, t := range x.tools {
		x.reject(t.flaw != "", "tools.%d.%s: %s", i, t.kind, t.flaw)
		x.reject(x.tool(t.name) != t && t.name != "", "tools: Tool names must be unique.")
		x.reject(t.isWait() && !hasAsyncTools(x.model), "tools.%d: '%s' is not supported on this model", i, t.kind)
	}
	x.reject(len(x.tools) > 0 && !slices.ContainsFunc(x.tools, func(t *tool) bool { return !t.deferred }),
		"At least one tool must have defer_loading=false. All tools cannot be deferred.")

	switch x.req.ToolChoice {
	case "none":
		x.allowOnly("tool_choice", "type")
	case "auto", "any":
		x.allowOnly("tool_choice", "type", "disable_parallel_tool_use")
	case "tool":
		x.allowOnly("tool_choice", "type", "disable_parallel_tool_use", "name")
	default:
		x.reject(x.has("tool_choice"), "tool_choice.type: Input should be 'auto', 'any', 'tool' or 'none'")
	}
	if x.forcesTool() {
		name := x.field("tool_choice", "name").Str
		x.reject(!x.model.ForcedToolChoice, `tool_choice: type "tool" and "any" are not supported for this model.`)
		x.reject(x.thinking() == "enabled", "Thinking may not be enabled when tool_choice forces tool use.")
		x.reject(len(x.tools) == 0, "tool_choice may only force a tool when tools are provided")
		x.reject(x.req.ToolChoice == "tool" && x.tool(name) == nil, "Tool '%s' not found in provided tools", name)
	}
}

// checkSchemas checks the schemas of strict tools and of JSON output.
func (x *exchange) checkSchemas() {
	var strictTools, optional, unions int
	check := func(path string, r schemaReport) {
		x.reject(!x.model.StructuredOutput, "%s: this model does not support structured outputs", path)
		x.reject(r.flaw != "", "%s: %s", path, r.flaw)
		x.reject(r.foreign != "" && isVersion56(x.model), "%s: Invalid schema: keyword '%s' is not supported", path, r.foreign)
		optional += r.optional
		unions += r.unions
	}
	for i, t := range x.tools {
		if t.strict != nil {
			strictTools++
			check(fmt.Sprintf("tools.%d.custom", i), *t.strict)
		}
	}
	if format := x.field("output_config", "format"); format.Type != gjson.Null {
		x.reject(format.Get("type").Str != "json_schema", "output_config.format.type: Input should be 'json_schema'")
		check("output_config.format.schema", inspectSchema(format.Get("schema")))
	}
	x.reject(strictTools > maxStrictTools, "Too many strict tools (%d). The limit is %d.", strictTools, maxStrictTools)
	x.reject(optional > maxOptional, "Schemas contains too many optional parameters (%d), which would make grammar compilation inefficient (limit: %d).", optional, maxOptional)
	x.reject(x.rules.MaxOptionalFields > 0 && optional > x.rules.MaxOptionalFields, tooComplex)
	x.reject(unions > maxUnions, "%s There are too many parameters with union types (%d, limit: %d).", tooComplex, unions, maxUnions)
}
