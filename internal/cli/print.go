package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// printText writes to standard output, and ends the line.
func printText(text string) error {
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

// printMarkdown is printText, rendered if standard output is a terminal.
func printMarkdown(text string) error {
	if f := term.FormatOf(os.Stdout); f.Width > 0 {
		return printLines(f.Markdown(text))
	}
	return printText(text)
}

// printLines writes lines that package term has made.
func printLines(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

func printColumns(columns []term.Column, rows [][]string) error {
	_, err := fmt.Print(term.FormatOf(os.Stdout).Columns(columns, rows))
	return err
}

// printJSON writes v on one line, or indented on a terminal.
func printJSON(v any) error {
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

// printJSONList is printJSON for a list that is [] when empty, never null.
func printJSONList[T any](list []T) error { return printJSON(append([]T{}, list...)) }
