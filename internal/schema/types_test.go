package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnUnknownTypeIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":"Object"}`: `/type is "Object"`,
		`{"properties":{"a":{"items":{"type":["null","int"]}}}}`:        `/properties/a/items/type is "int"`,
		`{"$defs":{"a":{"anyOf":[{},{"type":"date"}]}}}`:                `/$defs/a/anyOf/1/type is "date"`,
		`{"properties":{"type":{"const":{"type":"cat"}},"items":true}}`: "<nil>",
	} {
		if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
