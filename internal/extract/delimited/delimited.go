// Package delimited finds the cells of CSV and TSV files.
package delimited

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	// sampleRows is how many rows show what the delimiter and the header are.
	sampleRows = 50
	// These bound the memory that a file of very short lines or cells can take.
	maxRows    = 5_000_000
	maxColumns = 100_000
)

// Read keeps the text as it is, and finds its table. The delimiter is the usual
// one unless another fits the text better.
//
// A file with an unclosed quote gets no table, since its cells cannot be told
// apart, and nor does one of over five million rows or 100,000 columns. Its text is still whole.
func Read(text string, usual byte) document.Document {
	s := NewScanner(text)
	if s.Delimiter == 0 {
		s.Delimiter = guessDelimiter(s, usual)
	}
	doc := document.FromText(text, findBlocks(text, s))
	doc.Verbatim = true
	return doc
}

// guessDelimiter picks the one that gives most rows the same number of cells.
func guessDelimiter(s Scanner, usual byte) byte {
	best, bestCount := usual, 0
	// Where both fit, commas are likelier than semicolons to be within the cells.
	for _, s.Delimiter = range []byte{'\t', ';', usual, ',', '|'} {
		counts := map[int]int{}
		for _, row := range sample(s) {
			counts[len(row)]++
			if len(row) > 1 && counts[len(row)] > bestCount {
				best, bestCount = s.Delimiter, counts[len(row)]
			}
		}
	}
	return best
}

// sample returns the first rows that are not blank, as far as they can be read.
func sample(s Scanner) [][]string {
	const mostCells = 100_000
	var rows [][]string
	var row []string
	for cells := 0; cells < mostCells && len(rows) < sampleRows && (s.Rest != "" || row != nil); cells++ {
		cell, err := s.Cell()
		if err != nil {
			break
		}
		row = append(row, cell.Text)
		if !cell.Last {
			continue
		}
		if slices.ContainsFunc(row, hasText) {
			rows = append(rows, row)
		}
		row = nil
	}
	return rows
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

// findBlocks returns a paragraph for each title above the table, and the table.
func findBlocks(text string, s Scanner) []document.Block {
	titles := document.TitleRows(sample(s))
	finder := document.TableFinder{Delimited: true}
	var blocks []document.Block
	var ends []int
	rows := 0
	for s.Rest != "" {
		start, line := len(text)-len(s.Rest), s.Line
		// textEnd is the end of the last cell that is not blank.
		textEnd := 0
		ends = ends[:0]
		for last := false; !last; {
			cellStart := len(text) - len(s.Rest)
			cell, err := s.Cell()
			if err != nil || rows > maxRows || len(ends) > maxColumns {
				return nil
			}
			ends = append(ends, cellStart+cell.Length)
			if hasText(cell.Text) {
				textEnd = cellStart + cell.Length
			}
			last = cell.Last
		}
		switch {
		case textEnd == 0:
		case len(blocks) < titles:
			blocks = append(blocks, document.Block{Span: document.Span{Start: start, End: textEnd}})
		default:
			row := document.Span{Start: start, End: ends[len(ends)-1]}
			finder.AddRow(row, line, start, ends[:slices.Index(ends, textEnd)+1])
			rows++
		}
	}
	if rows == 0 {
		return blocks
	}
	return append(blocks, finder.Block())
}
