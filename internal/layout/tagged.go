package layout

// takeTaggedTables replaces the words of each soundly tagged table with the table.
// Tags find what geometry cannot: the rows of a table of prose that has no rules.
func (f *frame) takeTaggedTables(words []*word) []*word {
	if len(f.tagged) == 0 {
		return words
	}
	byTag := map[int32][]*word{}
	for _, w := range words {
		if w.table == nil {
			byTag[w.tag] = append(byTag[w.tag], w)
		}
	}
	for _, tagged := range f.tagged {
		if d, ok := taggedDraft(tagged, byTag); ok && d.holdsOnlyItsOwn(words) && !f.stopped() {
			d.findHeader()
			table := d.finish()
			words = append(withoutTaken(words), table.asWord())
		}
	}
	return words
}

// taggedDraft trusts tags that give every row the same cells, and put each in its own column and row.
func taggedDraft(tagged TaggedTable, byTag map[int32][]*word) (draft, bool) {
	if len(tagged) < 2 {
		return draft{}, false
	}
	d := draft{columns: make([]Box, len(tagged[0]))}
	var above Box
	var cells, figures int
	for _, tags := range tagged {
		if len(tags) != len(d.columns) {
			return draft{}, false
		}
		row := make([]draftCell, len(tags))
		var box Box
		for c := range tags {
			for _, tag := range tags[c] {
				row[c].words = append(row[c].words, byTag[tag]...)
				delete(byTag, tag)
			}
			if len(row[c].words) == 0 {
				continue
			}
			box = box.Union(bounds(row[c].words))
			d.columns[c] = d.columns[c].Union(bounds(row[c].words))
			cells++
			if row[c].isAmount() {
				figures++
			}
		}
		if box == (Box{}) {
			continue
		}
		if len(d.rows) > 0 && box.Top < above.Bottom-0.5*min(box.Height(), above.Height()) {
			return draft{}, false
		}
		d.rows, above = append(d.rows, row), box
	}
	for c := 1; c < len(d.columns); c++ {
		if d.columns[c] == (Box{}) || d.columns[c].Left < d.columns[c-1].Right {
			return draft{}, false
		}
	}
	// The tags of a table of figures follow its typesetting, with cells for signs and for each line of a heading.
	return d, 3*figures < cells && d.isTable() && !d.isList() && d.isDense()
}

// holdsOnlyItsOwn reports whether no other text stands among the table's.
func (d draft) holdsOnlyItsOwn(words []*word) bool {
	var area Box
	own := 0
	for _, row := range d.rows {
		for _, cell := range row {
			if len(cell.words) > 0 {
				area = area.Union(bounds(cell.words))
				own += len(cell.words)
			}
		}
	}
	for _, w := range words {
		if area.Holds(w.Box) {
			own--
		}
	}
	return own == 0
}
