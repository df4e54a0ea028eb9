package query

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/plural"
)

const (
	// mostExamples is how many cells or rows a warning names.
	mostExamples = 3
	// mostListed is how many tables or columns a list names.
	mostListed = 60
)

// A tally counts things to warn of, and describes the first few.
type tally struct {
	count    int
	examples []string
}

func (t *tally) add(describe func() string) {
	t.count++
	if len(t.examples) < mostExamples {
		t.examples = append(t.examples, describe())
	}
}

// of returns words such as "4 rows that the sheet hides (row 2, row 3, row 7, …)".
func (t tally) of(noun, what string) string {
	examples := strings.Join(t.examples, ", ")
	if t.count > len(t.examples) {
		examples += ", …"
	}
	return fmt.Sprintf("%s (%s)", strings.TrimSpace(plural.Count(t.count, noun)+" "+what), examples)
}

// some joins the first items, and counts the rest.
func some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// shorten cuts text to a number of characters.
func shorten(text string, length int) string {
	short := fmt.Sprintf("%.*s", length, text)
	if len(short) < len(text) {
		short += "…"
	}
	return short
}

// cite returns the start of a cell's text, in quotes.
func cite(text string) string { return strconv.Quote(shorten(text, 40)) }
