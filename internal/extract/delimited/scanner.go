package delimited

import (
	"fmt"
	"strings"
)

// A Scanner splits delimited text. encoding/csv will not do: it either refuses a
// stray quote, which exports often have, or lets an unclosed one swallow the
// rows below it in silence.
type Scanner struct {
	// Rest is the text that is still to be read.
	Rest string
	// Line is the number of the line on which Rest begins.
	Line      int
	Delimiter byte
}

// NewScanner returns a Scanner at the first row of text. Its Delimiter is zero,
// unless the text names one in Excel's way, with a first line such as "sep=;".
func NewScanner(text string) Scanner {
	first, rest, _ := strings.Cut(text, "\n")
	hint := strings.Trim(first, `"`)
	if len(hint) == len("sep=;") && strings.EqualFold(hint[:4], "sep=") {
		return Scanner{Rest: rest, Line: 2, Delimiter: hint[4]}
	}
	return Scanner{Rest: text, Line: 1}
}

// A Cell is one cell of a row.
type Cell struct {
	// Text is without the quotes around it.
	Text string
	// Length is how many bytes it takes as it is written.
	Length int
	// Last is true if it ends its row.
	Last bool
}

// Cell returns the next cell.
func (s *Scanner) Cell() (Cell, error) {
	text, end, err := s.quoted()
	if err != nil {
		return Cell{}, err
	}
	if end == 0 {
		for !s.endsCell(end) {
			end++
		}
		text = s.Rest[:end]
	} else {
		s.Line += strings.Count(text, "\n")
	}
	cell := Cell{Text: text, Length: end, Last: end == len(s.Rest) || s.Rest[end] == '\n'}
	if cell.Last {
		s.Line++
	}
	s.Rest = s.Rest[min(end+1, len(s.Rest)):]
	return cell, nil
}

func (s *Scanner) endsCell(i int) bool {
	return i == len(s.Rest) || s.Rest[i] == s.Delimiter || s.Rest[i] == '\n'
}

// quoted returns the next cell and its end, or an end of zero if it is not in
// quotes. A cell that only begins with a quotation is not.
func (s *Scanner) quoted() (text string, end int, err error) {
	inside, ok := strings.CutPrefix(strings.TrimLeft(s.Rest, " "), `"`)
	if !ok {
		return "", 0, nil
	}
	for at := 0; ; at += 2 {
		next := strings.IndexByte(inside[at:], '"')
		if next < 0 {
			break
		}
		at += next
		if strings.HasPrefix(inside[at:], `""`) {
			continue
		}
		text, end = inside[:at], len(s.Rest)-len(strings.TrimLeft(inside[at+1:], " "))
		if s.endsCell(end) {
			return strings.ReplaceAll(text, `""`, `"`), end, nil
		}
		if !strings.Contains(text, "\n") && strings.IndexByte(text, s.Delimiter) < 0 && !strings.HasSuffix(text, `\`) {
			return "", 0, nil
		}
		break
	}
	return "", 0, fmt.Errorf(`line %d: a cell opens with a quote that does not close at its end; close it, and write each quote inside it as ""`, s.Line)
}
