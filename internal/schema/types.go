package schema

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// checkTypes refuses a type that JSON Schema does not have, in s or below it. The
// validator would take it, and then match nothing. path is where s is.
func checkTypes(s gjson.Result, path string) error {
	if s.IsArray() {
		return checkTypesOfEach(s, path) // as items is in older drafts
	}
	if !s.IsObject() {
		return nil
	}
	for keyword, value := range s.ForEach {
		at := path + "/" + keyword.Str
		var err error
		switch keyword.Str {
		case "type":
			err = checkTypeNames(value, at)
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions", "allOf", "anyOf", "oneOf", "prefixItems":
			err = checkTypesOfEach(value, at)
		case "items", "additionalItems", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "not", "if", "then", "else":
			err = checkTypes(value, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkTypesOfEach(schemas gjson.Result, path string) error {
	for key, s := range schemas.ForEach {
		if err := checkTypes(s, path+"/"+key.String()); err != nil {
			return err
		}
	}
	return nil
}

func checkTypeNames(names gjson.Result, path string) error {
	known := []string{"string", "number", "integer", "boolean", "object", "array", "null"}
	for _, name := range names.Array() {
		if !slices.Contains(known, name.Str) {
			return fmt.Errorf("%s is %.40s; use string, number, integer, boolean, object, array or null", path, name.Raw)
		}
	}
	return nil
}
