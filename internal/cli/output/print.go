// Package output writes what commands print and save: text, tables, JSON, reports,
// and the figures and tool calls in them.
package output

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// Text writes to standard output, and ends the line.
func Text(text string) error {
	text = term.Content(text)
	if term.IsTerminal(os.Stdout) {
		text = term.Safe(text)
	}
	text = strings.TrimRight(text, "\n")
	if text == "" {
		return nil
	}
	_, err := fmt.Println(text)
	return err
}

// Markdown is [Text], rendered if standard output is a terminal.
func Markdown(text string) error {
	if f := term.FormatOf(os.Stdout); f.Width > 0 {
		return Lines(f.Markdown(text))
	}
	return Text(text)
}

// Lines writes lines that package term has made.
func Lines(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// Columns writes a table.
func Columns(columns []term.Column, rows [][]string) error {
	_, err := fmt.Print(term.FormatOf(os.Stdout).Columns(columns, rows))
	return err
}

// JSON writes v on one line, or indented on a terminal.
func JSON(v any) error {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if term.IsTerminal(os.Stdout) {
		enc.SetIndent("", "  ")
	}
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := fmt.Print(term.EscapeJSON(b.String()))
	return err
}

// JSONList is [JSON] for a list that is [] when empty, never null.
func JSONList[T any](list []T) error { return JSON(append([]T{}, list...)) }
