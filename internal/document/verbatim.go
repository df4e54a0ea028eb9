package document

// FromText returns a document of one page whose text is already written, as that
// of a Markdown or CSV file is. The blocks give their own Span, in order, and a
// table's is made by a [TableFinder].
func FromText(text string, blocks []Block) Document {
	for i := range blocks {
		blocks[i].Page = 1
	}
	d := Document{Pages: []string{text}, Blocks: blocks}
	d.link()
	d.describeTables()
	return d
}

// A TableFinder notes where the cells of a table stand in text that is already written.
type TableFinder struct {
	// Delimited is true if cells are quoted as in CSV, and false if they are
	// escaped as in Markdown.
	Delimited bool

	span  Span
	table Table
}

// AddRow notes the next row, whose number is as [Row.Number]. Its first cell
// begins at firstCell, and ends holds where each cell ends. One byte parts a cell
// from the next. All are offsets in the page's text.
func (f *TableFinder) AddRow(row Span, number, firstCell int, ends []int) {
	l := &f.table.layout
	if len(l.Rows) == 0 {
		f.span.Start = row.Start
	}
	f.span.End = row.End
	l.Rows = append(l.Rows, rowLayout{
		Start:     uint32(row.Start - f.span.Start),
		Length:    uint32(row.End - row.Start),
		FirstCell: uint32(len(l.Ends)),
		Number:    uint32(number),
		Lead:      uint16(firstCell - row.Start),
	})
	for _, end := range ends {
		l.Ends = append(l.Ends, uint32(end-row.Start))
	}
	f.table.Columns = max(f.table.Columns, len(ends))
}

// Block returns the table, whose first row is its header.
func (f *TableFinder) Block() Block {
	table := f.table
	table.layout.Delimited = f.Delimited
	table.HeaderRows = min(1, table.Len())
	return Block{Kind: KindTable, Span: f.span, Table: &table}
}
