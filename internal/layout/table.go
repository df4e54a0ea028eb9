package layout

import "slices"

// maxCells bounds the memory of a table on one page, whose cells may be nearly all blank.
const maxCells = 100_000

// A draft is a table whose cells are still words.
type draft struct {
	columns       []Box // only Left and Right matter
	rows          [][]draftCell
	headerRows    int
	headerIsGuess bool
}

type draftCell struct {
	words        []*word
	box          Box // if it is ruled
	down, across int
}

// finish writes the cells, and marks their words as taken.
func (d draft) finish() Block {
	table := &Table{HeaderRows: d.headerRows, headerIsGuess: d.headerIsGuess, columns: d.columns}
	block := Block{Kind: KindTable, Table: table}
	for _, row := range d.rows {
		cells := make([]Cell, len(row))
		for i, c := range row {
			cells[i] = Cell{Lines: writeCell(c.words), Box: c.box, Down: c.down, Across: c.across}
			for _, w := range c.words {
				w.take()
				block.size = w.size
			}
			if c.box == (Box{}) && len(c.words) > 0 {
				cells[i].Box = bounds(c.words)
			}
			block.Box = block.Box.Union(cells[i].Box)
		}
		table.Rows = append(table.Rows, cells)
	}
	return block
}

func writeCell(words []*word) []Line {
	if len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return []Line{writeLine(words)}
	}
	return writeLines(makeLines(words))
}

// asWord lets a table stand in the way of the text around it.
func (b Block) asWord() *word { return &word{Box: b.Box, size: b.size, table: &b} }

func withoutTaken(words []*word) []*word {
	return slices.DeleteFunc(words, func(w *word) bool { return w.taken })
}

func filledCells(row []draftCell) int {
	count := 0
	for _, c := range row {
		if len(c.words) > 0 {
			count++
		}
	}
	return count
}

// isTable reports whether at least two rows relate one cell to another.
func (d draft) isTable() bool {
	count := 0
	for _, row := range d.rows {
		if filledCells(row) >= 2 {
			count++
		}
	}
	return count >= 2
}

// findHeader takes the rows above the first figures as the header. In a table of
// words that is the first row, with those that its merged cells reach.
func (d *draft) findHeader() {
	const deepest = 5
	first := slices.IndexFunc(d.rows, func(row []draftCell) bool { return slices.ContainsFunc(row[1:], draftCell.isAmount) })
	if first == 0 && !d.isSetOff(0) {
		return
	}
	d.headerRows = 1
	for r := 0; r < d.headerRows && d.headerRows < min(len(d.rows)-1, deepest); r++ {
		for _, c := range d.rows[r] {
			if len(c.words) == 0 {
				continue
			}
			d.headerRows = max(d.headerRows, r+c.down+1)
			if c.across > 0 && r+c.down+1 != first && filledCells(d.rows[min(r+c.down+1, len(d.rows)-1)]) > 1 {
				d.headerRows = max(d.headerRows, r+c.down+2)
			}
		}
	}
	for d.headerRows < min(first, deepest) && len(d.rows[d.headerRows][0].words) == 0 {
		d.headerRows++
	}
	d.headerRows = min(d.headerRows, len(d.rows)-1)
	d.headerIsGuess = first != d.headerRows && !d.isSetOff(0)
}

func (c draftCell) isAmount() bool { return len(c.words) > 0 && newPhrase(c.words).content == amount }

// isSetOff reports whether a row is bold and the last but one is not.
func (d draft) isSetOff(r int) bool {
	isBoldRow := func(row []draftCell) bool {
		return !slices.ContainsFunc(row, func(c draftCell) bool { return len(c.words) > 0 && !isBold(c.words) })
	}
	return len(d.rows) > r+1 && isBoldRow(d.rows[r]) && !isBoldRow(d.rows[max(len(d.rows)-2, r+1)])
}
