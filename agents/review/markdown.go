package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// This file writes what Claude or an author wrote as GitHub's Markdown. It keeps
// paragraphs, lists and code, and escapes all else. Code is never altered: inside
// backticks or a fence, GitHub mentions nobody and loads nothing.

const (
	// joiner cannot be seen, and keeps GitHub from reading the words that it splits
	// as a mention, a reference or a link. It is never put in code.
	joiner = "\u2060"

	// These keep a comment below GitHub's limit, even once it is escaped.
	titleRunes = 300
	fieldRunes = 4000
	// longestFence is far below the length at which GitHub stops counting backticks.
	longestFence = 40
)

// markdown is a finding as a comment. replacement, if any, is offered as a suggestion.
func (f Finding) markdown(replacement string) string {
	return joinBlocks(f.heading(), f.body(replacement))
}

func (f Finding) heading() string {
	return fmt.Sprintf("**%s**: %s", strings.ToUpper(string(f.Severity)), inline(shorten(term.OneLine(f.Title), titleRunes)))
}

func (f Finding) body(replacement string) string {
	var fix string
	switch text := strings.TrimSpace(f.Fix); {
	case strings.Contains(text, "\n") && !strings.Contains(text, "`"):
		fix = joinBlocks("Fix:", fenced("", f.Fix)) // It is bare code.
	case strings.HasPrefix(text, "```"):
		fix = joinBlocks("Fix:", prose(text))
	case text != "":
		fix = prose("Fix: " + text)
	}
	if replacement != "" {
		return joinBlocks(prose(f.Detail), fix, fenced("suggestion", replacement))
	}
	return joinBlocks(prose(f.Detail), fix, fenced("", f.Suggestion))
}

func joinBlocks(blocks ...string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n")
}

var (
	fenceStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^( *)(?:(```+)[^`]*|(~~~+).*)$") })
	listMark   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ {0,6}([-*+]|\d{1,3}\.) `) })
	backticks  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`+") })
	autolinked = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(@|#|:/|www|gh-)([\w./])`) })
)

// prose writes text of any number of paragraphs and blocks of code.
func prose(text string) string {
	var blocks []string
	lines := strings.Split(shorten(term.Safe(text), fieldRunes), "\n")
	endsParagraph := func(line string) bool { return strings.TrimSpace(line) == "" || fenceStart().MatchString(line) }
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, endsParagraph)
		if end < 0 {
			end = len(lines)
		}
		switch {
		case end > 0:
			blocks = append(blocks, paragraph(lines[:end]))
			lines = lines[end:]
		case fenceStart().MatchString(lines[0]):
			var code string
			code, lines = cutFenced(lines)
			// Its language is dropped, since GitHub draws or applies some, such as "suggestion".
			blocks = append(blocks, fenced("", code))
		default:
			lines = lines[1:]
		}
	}
	return joinBlocks(blocks...)
}

// cutFenced returns the code in the fenced block that lines start with, and the lines after it.
func cutFenced(lines []string) (code string, rest []string) {
	start := fenceStart().FindStringSubmatch(lines[0])
	margin, fence := start[1], start[2]+start[3]
	for i, line := range lines[1:] {
		if mark := strings.TrimSpace(line); strings.HasPrefix(mark, fence) && strings.Trim(mark, fence[:1]) == "" {
			return code, lines[i+2:]
		}
		code += strings.TrimPrefix(line, margin) + "\n"
	}
	return code, nil
}

// paragraph keeps the breaks between lines. One with an indented line is taken for
// code that lacks its fence.
func paragraph(lines []string) string {
	isIndented := func(line string) bool { return line[0] == '\t' || strings.HasPrefix(line, "  ") }
	if slices.ContainsFunc(lines, isIndented) && !slices.ContainsFunc(lines, listMark().MatchString) {
		return fenced("", strings.Join(lines, "\n"))
	}
	written := make([]string, len(lines))
	for i, line := range lines {
		mark := listMark().FindString(line)
		text := inline(strings.TrimSpace(line[len(mark):]))
		if strings.IndexAny(text, "-+=:") == 0 {
			text = `\` + text // It could underline a heading or a table's header.
		}
		written[i] = mark + text
	}
	return strings.Join(written, "\n")
}

// inline writes one line, with no markup but its spans of code.
func inline(text string) string {
	var b strings.Builder
	runs := backticks().FindAllStringIndex(text, -1)
	written := 0
	for len(runs) > 0 {
		open, later := runs[0], runs[1:]
		length := open[1] - open[0]
		i := slices.IndexFunc(later, func(run []int) bool { return run[1]-run[0] == length })
		if i < 0 || length > longestFence {
			runs = later
			continue
		}
		b.WriteString(escape(text[written:open[0]]))
		written = later[i][1]
		b.WriteString(text[open[0]:written])
		runs = later[i+1:]
	}
	return b.String() + escape(text[written:])
}

func escape(text string) string {
	var b strings.Builder
	for _, r := range autolinked().ReplaceAllString(text, "${1}"+joiner+"${2}") {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '`':
			b.WriteString("&#96;") // Even after a backslash, it could pair with the backticks of a span.
		case strings.ContainsRune(`\*_[]#!|~>&$`, r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// span writes a name, such as a path, as code.
func span(name string) string {
	name = shorten(term.OneLine(name), titleRunes)
	if name == "" || strings.Contains(name, "`") {
		return escape(name)
	}
	return "`" + name + "`"
}

func fenced(language, code string) string {
	code = strings.Trim(shorten(term.Safe(code), fieldRunes), "\n")
	if strings.TrimSpace(code) == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(code, fence) {
		if len(fence) == longestFence {
			return "(This code cannot be shown here.)"
		}
		fence += "`"
	}
	return fence + language + "\n" + code + "\n" + fence
}
