package classify

import (
	_ "embed"
	"fmt"
	"strings"
)

// promptOpening is the start of the system prompt. Its one verb stands for the
// label of a text that fits none.
//
//go:embed prompt.md
var promptOpening string

// system returns the system prompt. It is not a text/template, which would stop
// the linker from dropping unused methods in every program that classifies.
func (q *question) system() string {
	var b strings.Builder
	fmt.Fprintf(&b, promptOpening, q.Other)
	if q.Instructions != "" {
		fmt.Fprintf(&b, "\n%s\n", q.Instructions)
	}

	b.WriteString("\n<labels>\n")
	for _, label := range q.Labels {
		b.WriteString(listItem(label.Name, label.Description))
		for _, example := range label.Examples {
			fmt.Fprintf(&b, "  <example>%s</example>\n", escape(example))
		}
	}
	b.WriteString("</labels>\n")

	if len(q.Fields) > 0 {
		b.WriteString("\nAnswer these questions about the text too, each with one of its values.\n\n<questions>\n")
		for _, field := range q.Fields {
			b.WriteString(listItem(field.Name+" ("+strings.Join(field.Values, ", ")+")", field.Description))
		}
		b.WriteString("</questions>\n")
	}
	return b.String()
}

func listItem(name, description string) string {
	if description == "" {
		return "- " + name + "\n"
	}
	return "- " + name + ": " + description + "\n"
}

// task returns the message that holds one text.
func task(text string) string { return "<text>\n" + escape(text) + "\n</text>" }

// escape keeps a text from closing the tag that it is in.
func escape(text string) string { return strings.ReplaceAll(text, "<", "&lt;") }
