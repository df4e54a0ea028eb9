package table

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/delimited"
)

// noDelimiter reads each line as one cell.
const noDelimiter = '\n'

func (t *Table) readDelimited(text string, o Options) error {
	s := delimited.NewScanner(text)
	if s.Delimiter == 0 {
		s.Delimiter = guessDelimiter(s, o)
	}
	t.Format, t.delimiter = CSV, s.Delimiter
	if s.Delimiter == '\t' {
		t.Format = TSV
	}
	rows, err := readRows(s, maxRows+sampleRows+1)
	if err != nil {
		return err
	}
	return t.setRows(rows, o)
}

// guessDelimiter picks the delimiter that reveals a known column, or else the
// one that gives most rows the same number of cells.
func guessDelimiter(s delimited.Scanner, o Options) byte {
	best, bestScore := byte(noDelimiter), 0
	for _, s.Delimiter = range []byte{noDelimiter, '\t', ',', ';', '|'} {
		rows, _ := readRows(s, sampleRows) // a fault is reported by the real reading
		score := 0
		switch {
		case namedHeader(rows, o, 2) >= 0:
			score = 3*sampleRows + agreement(rows)
		case s.Delimiter == noDelimiter && namedHeader(rows, o, 1) == 0:
			score = 2 * sampleRows
		case 2*agreement(rows) >= len(rows):
			score = agreement(rows)
		}
		if score > bestScore {
			best, bestScore = s.Delimiter, score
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

// readRows returns up to limit rows that are not blank. The capacity of a row's
// cells is its width before the blank ones at its end were dropped.
func readRows(s delimited.Scanner, limit int) (rows []Row, err error) {
	var cells []string
	total := 0
	if limit > sampleRows {
		rows = make([]Row, 0, min(limit, strings.Count(s.Rest, "\n")+1)) // Growing it would copy it many times.
	}
	for s.Rest != "" && len(rows) < limit {
		line := s.Line
		cells = cells[:0]
		for last := false; !last; {
			cell, err := s.Cell()
			if err != nil {
				return rows, err
			}
			cells, last = append(cells, unguard(cell.Text)), cell.Last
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
