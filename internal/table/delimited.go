package table

import (
	"fmt"
	"strings"
)

// noDelimiter reads each line as one cell.
const noDelimiter = '\n'

func (t *Table) readDelimited(text string, o Options) error {
	s := scanner{rest: text, line: 1}
	first, rest, _ := strings.Cut(text, "\n")
	// Excel's own way to name the delimiter.
	if hint := strings.Trim(first, `"`); len(hint) == 5 && strings.EqualFold(hint[:4], "sep=") {
		s = scanner{rest: rest, line: 2, delimiter: hint[4]}
	} else {
		s.delimiter = guessDelimiter(s, o)
	}
	t.Format, t.delimiter = CSV, s.delimiter
	if s.delimiter == '\t' {
		t.Format = TSV
	}
	rows, err := s.rows(maxRows + sampleRows + 1)
	if err != nil {
		return err
	}
	return t.setRows(rows, o)
}

// guessDelimiter picks the delimiter that reveals a known column, or else the
// one that gives most rows the same number of cells.
func guessDelimiter(s scanner, o Options) byte {
	best, bestScore := byte(noDelimiter), 0
	for _, s.delimiter = range []byte{noDelimiter, '\t', ',', ';', '|'} {
		trial := s
		rows, _ := trial.rows(sampleRows) // a fault is reported by the real reading
		score := 0
		switch {
		case namedHeader(rows, o, 2) >= 0:
			score = 3*sampleRows + agreement(rows)
		case s.delimiter == noDelimiter && namedHeader(rows, o, 1) == 0:
			score = 2 * sampleRows
		case 2*agreement(rows) >= len(rows):
			score = agreement(rows)
		}
		if score > bestScore {
			best, bestScore = s.delimiter, score
		}
	}
	return best
}

// agreement counts the rows of the commonest width above one.
func agreement(rows []Row) (most int) {
	counts := map[int]int{}
	for _, r := range rows {
		if width := cap(r.cells); width > 1 {
			counts[width]++
			most = max(most, counts[width])
		}
	}
	return most
}

// scanner splits delimited text. encoding/csv will not do: it either refuses a
// stray quote, which exports often have, or lets an unclosed one swallow the
// rows below it in silence.
type scanner struct {
	rest      string
	line      int
	delimiter byte
}

// rows returns up to limit rows that are not blank. The capacity of a row's
// cells is its width before the blank ones at its end were dropped.
func (s *scanner) rows(limit int) (rows []Row, err error) {
	var cells []string
	total := 0
	if limit > sampleRows {
		rows = make([]Row, 0, min(limit, strings.Count(s.rest, "\n")+1)) // Growing it would copy it many times.
	}
	for s.rest != "" && len(rows) < limit {
		line := s.line
		cells = cells[:0]
		for more := true; more; {
			var cell string
			cell, more, err = s.cell()
			if err != nil {
				return rows, err
			}
			cells = append(cells, unguard(cell))
			if err := checkSize(0, len(cells)/2, total); err != nil {
				return rows, err
			}
		}
		if kept := trim(cells); len(kept) > 0 {
			rows = append(rows, Row{Line: line, cells: append(make([]string, 0, len(cells)), kept...)})
			total += len(cells)
		}
	}
	return rows, nil
}

// cell returns the next cell, and whether its row has another.
func (s *scanner) cell() (text string, more bool, err error) {
	text, end, err := s.quoted()
	if err != nil {
		return "", false, err
	}
	if end == 0 {
		for end < len(s.rest) && !s.endsCell(end) {
			end++
		}
		text = s.rest[:end]
	}
	more = end < len(s.rest) && s.rest[end] != '\n'
	end = min(end+1, len(s.rest))
	s.line += strings.Count(s.rest[:end], "\n")
	s.rest = s.rest[end:]
	return text, more, nil
}

func (s *scanner) endsCell(i int) bool {
	return i == len(s.rest) || s.rest[i] == s.delimiter || s.rest[i] == '\n'
}

// quoted returns the next cell and its end, or an end of zero if it is not in
// quotes. A cell that only begins with a quotation is not.
func (s *scanner) quoted() (text string, end int, err error) {
	inside, ok := strings.CutPrefix(strings.TrimLeft(s.rest, " "), `"`)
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
		text, end = inside[:at], len(s.rest)-len(strings.TrimLeft(inside[at+1:], " "))
		if s.endsCell(end) {
			return strings.ReplaceAll(text, `""`, `"`), end, nil
		}
		if !strings.Contains(text, "\n") && strings.IndexByte(text, s.delimiter) < 0 && !strings.HasSuffix(text, `\`) {
			return "", 0, nil
		}
		break
	}
	return "", 0, fmt.Errorf(`line %d: a cell opens with a quote that does not close at its end; close it, and write each quote inside it as ""`, s.line)
}
