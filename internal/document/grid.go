package document

import (
	"slices"
	"strings"
	"unicode"
)

// A Grid is a table as a reader finds it, for [Builder.AddTable]. Only Rows is
// required. Every index in it is one into Rows, from 0.
type Grid struct {
	// Rows holds the text of the cells. Rows may differ in length.
	Rows [][]string
	// HeaderRows is how many of Rows name the columns.
	HeaderRows int
	// Merges lists the cells that cover others. The text is in the top left one.
	Merges []Merge
	// Caption is written above the table, as a block of its own.
	Caption string
	// Continues is as [Table.Continues]. The table then takes the caption and unit
	// of the one before. It is for the reader to repeat the header in Rows.
	Continues bool
	// Boxes holds the places of the cells, laid out as Rows is.
	Boxes [][]Box

	// Sheet is the name of the sheet, whose first column must be the first of Rows.
	Sheet string
	// RowNumbers holds the number that each row has on the sheet.
	RowNumbers []int
	// HiddenRows and HiddenColumns are in ascending order.
	HiddenRows, HiddenColumns []int
	// Numbers lists, in reading order, those that their cells show rounded.
	Numbers []Number
}

// A Merge is a cell that covers Rows rows and Columns columns.
type Merge struct{ Row, Column, Rows, Columns int }

// A Number is what a sheet stores in a cell.
type Number struct {
	Row, Column int32
	Value       float64
}

// HeaderRows returns how many rows head a grid that does not say: the first that
// has text, and those that its merged cells reach down to or stand over.
func HeaderRows(grid Grid) int {
	const most, mostMerges = 4, 1000
	first := slices.IndexFunc(grid.Rows, func(row []string) bool { return firstFilled(row) >= 0 })
	end := first + 1
	var merges []Merge
	for _, m := range grid.Merges {
		if m.Row >= first && m.Row < first+most && len(merges) < mostMerges {
			merges = append(merges, m)
		}
	}
	for range most {
		for _, m := range merges {
			if m.Row >= end {
				continue
			}
			reach := m.Row + m.Rows
			if m.Columns > 1 && namesColumns(at(grid.Rows, reach), m) {
				reach++
			}
			if reach <= first+most && reach < len(grid.Rows) {
				end = max(end, reach)
			}
		}
	}
	return end
}

// namesColumns reports whether row has labels, and no figures but years, under a merged cell.
func namesColumns(row []string, above Merge) bool {
	labels := 0
	for column := above.Column; column < min(above.Column+above.Columns, len(row)); column++ {
		text := strings.TrimSpace(row[column])
		isYear := len(text) == 4 && (strings.HasPrefix(text, "19") || strings.HasPrefix(text, "20"))
		switch {
		case text == "":
		case isYear || strings.ContainsFunc(text, unicode.IsLetter) || text == "%":
			labels++
		default:
			return false
		}
	}
	return labels > 1
}

// hiddenRowMark follows the last cell of a hidden row.
const hiddenRowMark = " [hidden row]"

// AddTable appends a table. Of block, it uses Box, Hidden and OCR. It takes over
// grid's slices, and may change them.
//
// Rows and columns that have no text of their own are left out. A merged cell's
// text is repeated in each cell that it covers, so that a row can be read by
// itself, except along a row that has nothing else, such as a title.
func (b *Builder) AddTable(block Block, grid Grid) {
	w := tableWriter{Builder: b, grid: grid}
	w.chooseRowsAndColumns()
	b.Add(Block{Kind: KindCaption, Hidden: block.Hidden, OCR: block.OCR}, OneLine(grid.Caption))
	if len(w.rows) == 0 {
		return
	}
	w.fillMerges()
	w.start = b.startBlock(KindTable)
	block.Kind, block.Table = KindTable, w.writeTable()
	b.endBlock(block, w.start)
}

// A tableWriter writes one grid as a Markdown table, and notes its layout.
type tableWriter struct {
	*Builder
	grid Grid
	// rows and columns list the indexes in the grid of those that are written.
	rows, columns []int
	// covered holds, by row, the columns that a merged cell covers.
	covered map[int][]int

	start  int
	layout layout
}

func (w *tableWriter) chooseRowsAndColumns() {
	var used []bool
	cells := 0
	for r, row := range w.grid.Rows {
		width := 0
		for c := range row {
			row[c] = OneLine(row[c])
			if row[c] == "" {
				continue
			}
			width = c + 1
			if width > len(used) {
				used = append(used, make([]bool, width-len(used))...)
			}
			used[c] = true
		}
		w.grid.Rows[r] = row[:width]
		if width > 0 {
			w.rows = append(w.rows, r)
		}
		cells += width
	}
	for c, isUsed := range used {
		if isUsed {
			w.columns = append(w.columns, c)
		}
	}
	w.layout.Rows = make([]rowLayout, 0, len(w.rows))
	w.layout.Ends = make([]uint32, 0, min(cells, len(w.rows)*len(w.columns)))
}

// within returns those of the ascending indexes that are among count from first on.
func within(indexes []int, first, count int) []int {
	from, _ := slices.BinarySearch(indexes, first)
	to, _ := slices.BinarySearch(indexes, first+max(count, 1))
	return indexes[from:to]
}

func (w *tableWriter) fillMerges() {
	const cellCost = 8 // merges may overlap, so that few of them could ask for endless work
	w.covered = map[int][]int{}
	for _, m := range w.grid.Merges {
		text := at(at(w.grid.Rows, m.Row), m.Column)
		if text == "" {
			continue
		}
		columns := within(w.columns, m.Column, m.Columns)
		if m.Column == w.columns[0] && len(w.grid.Rows[m.Row]) == m.Column+1 {
			columns = columns[:1]
		}
		for _, r := range within(w.rows, m.Row, m.Rows) {
			missing := max(columns[len(columns)-1]+1-len(w.grid.Rows[r]), 0)
			w.size += cellCost * (len(columns) + missing)
			if w.full() {
				return
			}
			w.grid.Rows[r] = append(w.grid.Rows[r], make([]string, missing)...)
			w.cover(r, columns, text)
		}
	}
}

// cover writes text in those of a row's columns that are blank.
func (w *tableWriter) cover(r int, columns []int, text string) {
	for _, c := range columns {
		if w.grid.Rows[r][c] == "" {
			w.grid.Rows[r][c] = text
			w.covered[r] = append(w.covered[r], c)
		}
	}
}

// at returns list[i], or the zero value if there is none.
func at[T any](list []T, i int) (item T) {
	if i < 0 || i >= len(list) {
		return item
	}
	return list[i]
}

func contains(ascending []int, n int) bool {
	_, found := slices.BinarySearch(ascending, n)
	return found
}

func (w *tableWriter) writeTable() *Table {
	w.reserve()
	for i, r := range w.rows {
		if w.full() {
			break
		}
		if i > 0 {
			w.write("\n")
		}
		w.writeRow(r)
		if i == 0 { // Markdown has its rule after one row, however many the header has
			w.write("\n|" + strings.Repeat(" --- |", len(w.columns)))
		}
	}
	for column, c := range w.columns {
		if w.grid.RowNumbers != nil {
			w.layout.SheetColumns = append(w.layout.SheetColumns, c+1)
		}
		if contains(w.grid.HiddenColumns, c) {
			w.layout.HiddenColumns = append(w.layout.HiddenColumns, column)
		}
	}
	headerRows, _ := slices.BinarySearch(w.rows, w.grid.HeaderRows)
	return &Table{
		Sheet:      w.grid.Sheet,
		Columns:    len(w.columns),
		HeaderRows: headerRows,
		Continues:  w.grid.Continues,
		layout:     w.layout,
	}
}

// reserve makes room for the table at once, so that a large sheet is not copied as it grows.
func (w *tableWriter) reserve() {
	size := len(" --- |") * (len(w.columns) + 1)
	for _, r := range w.rows {
		size += len("|\n") + len("  |")*w.rowWidth(r)
		for _, text := range w.grid.Rows[r] {
			size += len(text)
		}
	}
	if w.size+w.page.Len()+size > MaxText {
		w.size += size
		return
	}
	w.page.Grow(size)
}

// rowWidth returns how many cells of a row are written. A sheet's rows end at
// their last text, since one stray cell far to the right would pad them all.
func (w *tableWriter) rowWidth(r int) int {
	if w.grid.Sheet == "" || r == w.rows[0] || contains(w.grid.HiddenRows, r) {
		return len(w.columns)
	}
	return len(within(w.columns, 0, len(w.grid.Rows[r])))
}

func (w *tableWriter) writeRow(r int) {
	start := w.page.Len()
	row := rowLayout{
		Start:     uint32(start - w.start),
		FirstCell: uint32(len(w.layout.Ends)),
		Number:    uint32(at(w.grid.RowNumbers, r)),
		Lead:      uint16(len("|")),
		Hidden:    contains(w.grid.HiddenRows, r),
	}
	w.write("|")
	covered := w.covered[r]
	slices.Sort(covered)
	for _, c := range w.columns[:w.rowWidth(r)] {
		index := uint32(len(w.layout.Ends))
		w.write(" ")
		w.write(strings.ReplaceAll(at(w.grid.Rows[r], c), "|", `\|`))
		w.write(" |")
		w.layout.Ends = append(w.layout.Ends, uint32(w.page.Len()-len("|")-start))
		if w.grid.Boxes != nil {
			w.layout.Boxes = append(w.layout.Boxes, at(at(w.grid.Boxes, r), c))
		}
		if contains(covered, c) {
			w.layout.Repeats = append(w.layout.Repeats, index)
		}
		w.noteNumber(r, c, index)
	}
	if row.Hidden {
		w.write(hiddenRowMark)
	}
	row.Length = uint32(w.page.Len() - start)
	w.layout.Rows = append(w.layout.Rows, row)
}

// noteNumber uses up the grid's numbers as far as the cell that is being written.
func (w *tableWriter) noteNumber(r, c int, index uint32) {
	for len(w.grid.Numbers) > 0 {
		n := w.grid.Numbers[0]
		if int(n.Row) > r || int(n.Row) == r && int(n.Column) > c {
			return
		}
		if int(n.Row) == r && int(n.Column) == c {
			w.layout.Exact = append(w.layout.Exact, exactNumber{index, n.Value})
		}
		w.grid.Numbers = w.grid.Numbers[1:]
	}
}
