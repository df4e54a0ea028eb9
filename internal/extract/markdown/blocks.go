package markdown

import (
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	// maxBlocks bounds the memory that a file of very short lines can take.
	maxBlocks = 1_000_000
	// maxColumns is that past which the rest of a row is one cell.
	maxColumns = 10_000
	// maxIndent is the most white space that can come before a table's row.
	maxIndent = 40
)

// A scanner goes through a text by lines, a block at a time.
type scanner struct {
	text string
	// at is the start of the next line, and end is the end of the last one taken.
	at, end int
}

func findBlocks(text string, start int) ([]document.Block, error) {
	s := scanner{text: text, at: start}
	var blocks []document.Block
	for s.at < len(text) {
		if isBlank(s.peek()) {
			s.take()
			continue
		}
		if len(blocks) == maxBlocks {
			return nil, fmt.Errorf("%w: it has over %d paragraphs; split it", document.ErrTooLarge, maxBlocks)
		}
		start := s.at
		block := s.block()
		block.Span = document.Span{Start: start, End: s.end}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func (s *scanner) peek() string {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	return line
}

func (s *scanner) take() string {
	line := s.peek()
	s.end = s.at + len(line)
	s.at = min(s.end+1, len(s.text))
	return line
}

func (s *scanner) block() document.Block {
	if s.atTable() {
		return s.table()
	}
	line := s.take()
	var code fence
	if opens, _ := code.step(line); opens {
		for code != "" && s.at < len(s.text) {
			code.step(s.take())
		}
		return document.Block{Kind: document.KindCode}
	}
	if title, ok := cutHeading(line); ok {
		return heading(strings.IndexByte(line, ' '), title)
	}
	kind := document.KindParagraph
	if isItem(line) {
		kind = document.KindItem
	} else if level := underlineLevel(s.peek()); level > 0 {
		s.take()
		return heading(level, line)
	}
	for !s.atNewBlock() && !s.atTable() {
		s.take()
	}
	return document.Block{Kind: kind}
}

func heading(level int, title string) document.Block {
	label := document.OneLine(document.InForce(plainInline(title)))
	return document.Block{Kind: document.KindHeading, Level: level, Label: label}
}

// underlineLevel returns the rank of the heading that line underlines, or 0.
func underlineLevel(line string) int {
	switch {
	case strings.HasPrefix(line, "===") && strings.Trim(line, "= ") == "":
		return 1
	case strings.HasPrefix(line, "---") && strings.Trim(line, "- ") == "":
		return 2
	}
	return 0
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isItem(line string) bool {
	marker, _, ok := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	afterNumber := strings.TrimLeft(marker, "0123456789")
	isNumbered := afterNumber != marker && (afterNumber == "." || afterNumber == ")")
	return ok && (isNumbered || marker == "-" || marker == "*" || marker == "+")
}

// atNewBlock reports whether the next line ends a paragraph or a table.
func (s *scanner) atNewBlock() bool {
	line := s.peek()
	_, isHeading := cutHeading(line)
	opensCode, _ := new(fence).step(line)
	return isBlank(line) || isHeading || opensCode || isItem(line)
}

func (s *scanner) atTable() bool {
	ahead := *s
	return strings.Contains(ahead.take(), "|") && isTableRule(ahead.peek())
}

func (s *scanner) table() document.Block {
	var finder document.TableFinder
	s.row(&finder)
	s.take()
	for !s.atNewBlock() && strings.Contains(s.peek(), "|") {
		s.row(&finder)
	}
	return finder.Block()
}

// row takes one row of a table, whose outer bars may be left out.
func (s *scanner) row(finder *document.TableFinder) {
	start := s.at
	line := s.take()
	first := 0
	if bar := strings.IndexByte(line, '|'); bar <= maxIndent && isBlank(line[:bar]) {
		first = bar + 1
	}
	var ends []int
	cellStart := first
	for i := first; i < len(line) && len(ends) < maxColumns; i++ {
		if line[i] == '|' && line[i-1] != '\\' {
			ends = append(ends, start+i)
			cellStart = i + 1
		}
	}
	if !isBlank(line[cellStart:]) {
		ends = append(ends, s.end)
	}
	finder.AddRow(document.Span{Start: start, End: s.end}, 0, start+first, ends)
}
