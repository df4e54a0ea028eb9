package files

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// One result has at most so many lines, and about so many bytes.
	grepLines = 100
	grepBytes = 16_000
	// A longer line is cut down to the part around its first match.
	grepLineBytes = 400
	// A match comes with at most so many lines on each side.
	grepNearLines = 10
)

type grepInput struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression (RE2); begin it with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"a file, folder or glob"`
	Offset  int    `json:"offset,omitempty" jsonschema:"first matching line, from 1"`
}

type codeGrepInput struct {
	grepInput
	Context int `json:"context,omitempty" jsonschema:"lines to show before and after each match, up to 10"`
}

// GrepFiles returns the grep_files tool, which gives every line that matches a
// regular expression, 100 at a time, as sources. It needs no index.
func (f *Folder) GrepFiles() shirabe.Tool {
	return shirabe.NewTool("grep_files", "Find every line in the local files that matches a pattern, with its number: for identifiers, exact phrases and counts.",
		f.grep, shirabe.StartEarly(), shirabe.Private())
}

// GrepCode is [Folder.GrepFiles] for source code. It can show the lines near each
// match. It does not look into documents such as PDFs, which take long to read,
// unless Claude names one.
func (f *Folder) GrepCode() shirabe.Tool {
	grep := func(ctx context.Context, in codeGrepInput) (shirabe.ToolResult, error) {
		return f.grepWith(ctx, in, f.codeToGrep)
	}
	return shirabe.NewTool("grep_files", "Find every line in the text files that matches a pattern, with its number: for definitions, callers and imports.",
		grep, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) grep(ctx context.Context, in grepInput) (shirabe.ToolResult, error) {
	return f.grepWith(ctx, codeGrepInput{grepInput: in}, f.textToGrep)
}

// A grepReader returns the text of a file to match the pattern in.
type grepReader func(ctx context.Context, e entry, pattern linePattern, isNamed bool) (grepText, error)

func (f *Folder) grepWith(ctx context.Context, in codeGrepInput, read grepReader) (shirabe.ToolResult, error) {
	pattern, err := compilePattern(in.Pattern)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	files, err := f.match(ctx, in.Path)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if len(files) == 0 && in.Path != "" {
		return shirabe.ToolResult{}, noMatch(in.Path)
	}
	g := grepper{pattern: pattern, first: max(in.Offset, 1), near: min(max(in.Context, 0), grepNearLines)}
	for _, e := range files {
		text, err := read(ctx, e, pattern, len(files) == 1)
		if ctx.Err() != nil {
			return shirabe.ToolResult{}, ctx.Err()
		}
		if err != nil || text.isPartial {
			g.unread = append(g.unread, e.location())
		}
		var pages []grepPage
		if err := fair.Compute(ctx, func() { pages = g.matchFile(e, text) }); err != nil {
			return shirabe.ToolResult{}, err
		}
		if g.near == 0 {
			g.bytes += f.explainRows(ctx, e, pages)
		}
		for _, page := range pages {
			g.sources = append(g.sources, page.source)
		}
	}
	if g.first > g.matches && g.matches > 0 {
		return shirabe.ToolResult{}, fmt.Errorf("offset %d is past the end: %s", g.first, g.count())
	}
	return shirabe.ToolResult{Sources: g.sources, Text: g.note(len(files))}, nil
}

// A linePattern matches within one line.
type linePattern struct {
	inLine *regexp.Regexp
	// literal is in every match, and spares most files a look at each line.
	literal string
}

func compilePattern(pattern string) (linePattern, error) {
	if pattern == "" {
		return linePattern{}, errors.New("the pattern is empty; give a word or a regular expression")
	}
	inLine, err := regexp.Compile(pattern)
	if err != nil {
		return linePattern{}, fmt.Errorf(`%w; put \ before any of ()[]{}.*+?|^$\ that is meant as it is`, err)
	}
	literal, _ := inLine.LiteralPrefix()
	return linePattern{inLine, literal}, nil
}

// grepper collects one page of matching lines, and counts them all.
type grepper struct {
	pattern linePattern
	// first is the number of the first match to show, from 1.
	first int
	// near is how many lines to show on each side of a match.
	near int

	sources        []shirabe.Source
	shown, bytes   int
	matches, files int
	unread         []string
}

// matchFile counts the matches in a file, and returns the pages that have any to show.
func (g *grepper) matchFile(e entry, text grepText) (pages []grepPage) {
	before := g.matches
	for i := range text.pages {
		page := grepPage{source: e.source(), number: i + 1, text: text.pages[i]}
		page.source.Title = text.title
		if text.isPaged {
			page.source.Page = page.number
		}
		g.matchPage(&page)
		if len(page.source.Passages) > 0 {
			pages = append(pages, page)
			g.bytes += len(page.source.Location) + len(page.source.Title)
		}
	}
	if g.matches > before {
		g.files++
	}
	return pages
}

func (g *grepper) matchPage(page *grepPage) {
	source, text := &page.source, page.text
	var lines []string
	if g.near > 0 {
		lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	// Lines near two matches are shown once, so last is the latest to have been.
	number, last := 0, 0
	show := func(number int, line string) {
		if number > last {
			shown := lineLabel(number) + around(line, g.pattern.inLine)
			source.Passages = append(source.Passages, shown)
			g.bytes += len(shown)
			last = number
		}
	}
	end := 0
	for line := range strings.Lines(text) {
		number++
		start := end
		end += len(line)
		line = strings.TrimSuffix(line, "\n")
		if !strings.Contains(line, g.pattern.literal) || !g.pattern.inLine.MatchString(line) {
			continue
		}
		g.matches++
		if g.matches < g.first || g.shown == grepLines || g.bytes > grepBytes {
			continue
		}
		g.shown++
		for n := max(1, number-g.near); n <= min(len(lines), number+g.near); n++ {
			show(n, lines[n-1])
		}
		show(number, line)
		page.lines = append(page.lines, grepLine{number, model.Span{Start: start, End: start + len(line)}})
	}
}

// around returns a line or, of a long one, the part around its first match.
func around(line string, pattern *regexp.Regexp) string {
	if len(line) <= grepLineBytes {
		return line
	}
	start := 0
	if match := pattern.FindStringIndex(line); match != nil {
		start = max(0, match[0]-grepLineBytes/3)
	}
	// It is cut between words if it can be, since part of a number is another number.
	for start > 0 && (!utf8.RuneStart(line[start]) || isFigure(line[start-1])) {
		start--
	}
	part := passage.Clip(line[start:], grepLineBytes)
	if cut, isCut := strings.CutSuffix(part, "…"); isCut {
		part = strings.TrimRight(cut, figureBytes) + "…"
	}
	if start > 0 {
		return "…" + part
	}
	return part
}

const figureBytes = "0123456789,."

func isFigure(c byte) bool { return strings.IndexByte(figureBytes, c) >= 0 }

func (g *grepper) count() string {
	return fmt.Sprintf("%s in %s", plural.Count(g.matches, "matching line"), plural.Count(g.files, "file"))
}

func (g *grepper) note(searched int) string {
	const mostNamed = 5
	notes := []string{g.count() + "."}
	last := g.first + g.shown - 1
	switch {
	case g.matches == 0:
		notes[0] = "No line matches in " + plural.Count(searched, "file") + "."
	case last < g.matches:
		notes = append(notes, fmt.Sprintf("These are %d-%d. Continue with offset %d, or narrow the pattern or path.", g.first, last, last+1))
	}
	if len(g.unread) > 0 {
		notes = append(notes, "Not searched, or not all of, as they are not readable text: "+listSome(g.unread, mostNamed)+".")
	}
	hasMask := func(s shirabe.Source) bool { return strings.Contains(strings.Join(s.Passages, ""), secret.Mark) }
	if slices.ContainsFunc(g.sources, hasMask) {
		notes = append(notes, maskedNote)
	}
	return sentences(notes...)
}
