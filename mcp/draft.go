package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A node is a JSON Schema as the SDK decodes it. It has no fixed type, since the
// drafts disagree on what their keywords hold.
type node = map[string]any

// Keywords that hold schemas for the same value as their own schema, and for
// other values. The marked ones hold a schema for each name.
const (
	sameValue   = "allOf anyOf oneOf not if then else *dependentSchemas"
	otherValues = "items prefixItems contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties *properties contentSchema *patternProperties *$defs"
)

func subschemas(n node, keywords string) (subs []node) {
	for keyword := range strings.FieldsSeq(keywords) {
		keyword, named := strings.CutPrefix(keyword, "*")
		values, isList := n[keyword].([]any)
		if byName, ok := n[keyword].(node); ok && named {
			for _, name := range slices.Sorted(maps.Keys(byName)) {
				values = append(values, byName[name])
			}
		} else if !isList {
			values = []any{n[keyword]}
		}
		for _, value := range values {
			if sub, ok := value.(node); ok {
				subs = append(subs, sub)
			}
		}
	}
	return subs
}

// walk visits n, and then the schemas that the visit leaves in it.
func walk(n node, visit func(node)) {
	visit(n)
	for _, sub := range subschemas(n, sameValue+" "+otherValues) {
		walk(sub, visit)
	}
}

// object returns the object under a key, and adds one if there is none.
func object(n node, key string) node {
	if _, ok := n[key].(node); !ok {
		n[key] = node{}
	}
	return n[key].(node)
}

func describe(n node, more string) {
	description, _ := n["description"].(string)
	n["description"] = strings.TrimSpace(description + " " + more)
}

// upgrade rewrites the keywords of older drafts and of OpenAPI as 2020-12, which
// is the one that the API takes.
func upgrade(n node) {
	for _, keyword := range []string{"$schema", "$id", "id"} {
		delete(n, keyword)
	}
	if old, ok := n["definitions"].(node); ok {
		maps.Copy(object(n, "$defs"), old)
		delete(n, "definitions")
	}
	if ref, ok := n["$ref"].(string); ok && strings.HasPrefix(ref, "#/definitions/") {
		n["$ref"] = strings.ReplaceAll(ref, "/definitions/", "/$defs/")
	}
	if tuple, ok := n["items"].([]any); ok {
		n["prefixItems"], n["items"] = tuple, n["additionalItems"]
	}
	delete(n, "additionalItems")
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if on, ok := n[exclusive].(bool); ok && on {
			n[exclusive], n[bound] = n[bound], nil
		} else if ok {
			delete(n, exclusive)
		}
	}
	upgradeFields(n)
	if kind, ok := n["type"].(string); ok && n["nullable"] == true && kind != "null" {
		n["type"] = []any{kind, "null"}
	}
	delete(n, "nullable")
	if pattern, ok := n["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil { // such as a look-ahead, which is left to the server
			describe(n, "Must match "+pattern)
			delete(n, "pattern")
		}
	}
	maps.DeleteFunc(n, func(keyword string, value any) bool {
		return value == nil && keyword != "const" && keyword != "default"
	})
}

func upgradeFields(n node) {
	dependencies, _ := n["dependencies"].(node)
	for name, needs := range dependencies {
		if _, names := needs.([]any); names {
			object(n, "dependentRequired")[name] = needs
		} else {
			object(n, "dependentSchemas")[name] = needs
		}
	}
	delete(n, "dependencies")
	if _, ok := n["required"].(bool); ok { // its parent has read it
		delete(n, "required")
	}
	properties, _ := n["properties"].(node)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		required, _ := n["required"].([]any)
		if p, ok := properties[name].(node); ok && p["required"] == true && !slices.Contains(required, any(name)) {
			n["required"] = append(required, name)
		}
	}
}

// target returns the schema that n refers to, if it refers to one.
func target(root, n node) (node, error) {
	if n["$dynamicRef"] != nil {
		return nil, errors.New("its schema uses $dynamicRef")
	}
	ref, ok := n["$ref"].(string)
	if !ok {
		return nil, nil
	}
	path, err := url.PathUnescape(ref)
	steps := strings.Split(path, "/")
	var at any = root
	for _, step := range steps[1:] {
		list, _ := at.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
			continue
		}
		fields, _ := at.(node)
		at = fields[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
	}
	if err != nil || steps[0] != "#" || at == nil {
		return nil, fmt.Errorf("its schema refers to %q, which is not a path within it", ref)
	}
	found, _ := at.(node)
	return found, nil
}

// maxAlternatives bounds the schemas that can apply to one value.
const maxAlternatives = 1000

// applicable returns n and the schemas that keywords and references apply to the
// same value. It fails on a circle of them, which would overflow the validator's stack.
func applicable(root, n node, keywords string) ([]node, error) {
	all := []node{n}
	for i := 0; i < len(all); i++ {
		if len(all) > maxAlternatives {
			return nil, errors.New("its schema refers to itself in a circle, or has too many alternatives")
		}
		referred, err := target(root, all[i])
		if err != nil {
			return nil, err
		} else if referred != nil {
			all = append(all, referred)
		}
		all = append(all, subschemas(all[i], keywords)...)
	}
	return all, nil
}
