package table

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// isJSON reports whether text opens with an object, or a list of them. It looks
// past a comment or a code fence, so that the error is about that line.
func isJSON(text string) bool {
	const space = " \t\n"
	if strings.IndexAny(text, "#/`") == 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	inside, ok := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, space), "["), space), "{")
	inside = strings.TrimLeft(inside, space)
	return ok && (strings.HasPrefix(inside, `"`) || strings.HasPrefix(inside, "}"))
}

func (t *Table) readJSONL(text string) error {
	t.Format = JSONL
	columns := map[string]int{}
	line := 0
	for object := range strings.Lines(text) {
		line++
		object = strings.TrimSpace(object)
		if object == "" {
			continue
		}
		if object[0] != '{' || !gjson.Valid(object) {
			return fmt.Errorf("line %d is not a JSON object; JSONL has a whole object on each line (jq -c '.[]' makes that from a list)", line)
		}
		row := Row{Line: line, object: object}
		for key, value := range gjson.Parse(object).ForEach {
			i, seen := columns[key.Str]
			if !seen {
				i, columns[key.Str] = len(t.Header), len(t.Header)
				t.Header = append(t.Header, key.Str)
			}
			if err := checkSize(len(t.Rows)+1, len(t.Header), len(t.Rows)*len(t.Header)); err != nil {
				return err
			}
			row.cells = append(row.cells, make([]string, max(0, i+1-len(row.cells)))...)
			row.cells[i] = cellOf(value)
		}
		t.Rows = append(t.Rows, row)
	}
	return nil
}

// cellOf returns a string's text, nothing for null, and any other value as JSON.
func cellOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}
