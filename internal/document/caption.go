package document

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxCaption is the length in bytes past which a line above a table is prose.
	maxCaption = 300
	// unitReach is how many blocks above a table its unit may stand.
	unitReach = 4
)

// unitRemark matches the ways in which a table states its unit or scale.
var unitRemark = sync.OnceValue(func() *regexp.Regexp {
	const (
		scale  = `(?:thousands|millions|billions|trillions)\b`
		remark = `[^()（）|\n]{0,100}`
	)
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`[(（]` + remark + `(?:\b` + scale + `|\bin (?:percent|%)|['’$£€]000|単位|\bunits?:)` + remark + `[)）]`,
		`[(（](?:[千万億兆]|[百千]万|十億)(?:円|ドル|人|株|トン|件)[)）]`,
		`(?:単位|\bunits?) ?[:：] ?[^\s()（）|]{1,40}(?: [a-z]+){0,3}`,
		`(?:[$£€¥] ?|\b(?:dollars|amounts|figures) )?\bin ` + scale + `(?: of [a-z.]+(?: dollars)?)?(?:,? except [^()|.:\n]{1,60})?`,
		`^` + scale + `(?: of [a-z.]+(?: dollars)?)?(?:,? except [^()|.:\n]{1,60})?$`,
	}, "|"))
})

// findUnit returns the remark in text that states a unit, or "".
func findUnit(text string) string {
	// The pattern is slow, and most text has none of the words that it needs.
	lower := strings.ToLower(text)
	for _, word := range []string{"thousands", "illions", "in percent", "in %", "000", "unit", "単位", "千", "万", "億", "兆"} {
		if strings.Contains(lower, word) {
			return unitRemark().FindString(text)
		}
	}
	return ""
}

// TitleRows returns how many of the first rows of a sheet or a CSV file stand
// above its table, as a title, a date or a unit does. None of rows may be blank.
func TitleRows(rows [][]string) int {
	const sample, most = 50, 10
	filled := make([]int, min(len(rows), sample))
	for i := range filled {
		for _, cell := range rows[i] {
			if strings.TrimSpace(cell) != "" {
				filled[i]++
			}
		}
	}
	for i, count := range filled[:min(len(filled), most)] {
		below := slices.Sorted(slices.Values(filled[i+1:]))
		usual := at(below, len(below)/2)
		// Over two columns, one label that is not in the first is the header.
		isAlone := count == 1 && (usual > 2 || usual == 2 && firstFilled(rows[i]) <= firstFilled(rows[len(filled)-1]))
		isSparse := count == 2 && usual > 4
		if !isAlone && !isSparse {
			return i
		}
	}
	return 0
}

func firstFilled(row []string) int {
	return slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// describeTables finds the caption and the unit of each table that has none yet.
func (d *Document) describeTables() {
	var previous *Table
	for i, b := range d.Blocks {
		t := b.Table
		if t == nil {
			continue
		}
		if t.Continues && previous != nil {
			t.Caption, t.Unit = previous.Caption, previous.Unit
		}
		if t.Caption == "" {
			t.Caption = d.captionOf(i)
		}
		if t.Unit == "" {
			t.Unit = d.unitOf(i)
		}
		previous = t
	}
}

// above returns the blocks between a table and any table before it on its page,
// the nearest first, as far as a unit may stand.
func (d *Document) above(table int) []Block {
	var blocks []Block
	for i := table - 1; i >= 0 && len(blocks) < unitReach; i-- {
		b := d.Blocks[i]
		if b.Page != d.Blocks[table].Page || b.Kind == KindTable {
			break
		}
		if b.Kind != KindMargin && b.Kind != KindNotice {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (d *Document) captionOf(table int) string {
	for _, b := range d.above(table) {
		text := d.Text(b)
		switch {
		case b.Kind == KindHeading:
			return b.Label
		case b.Kind == KindCaption:
			return OneLine(InForce(text))
		case b.Kind != KindParagraph || len(text) > maxCaption:
			return ""
		case findUnit(text) != strings.TrimSpace(text):
			return OneLine(InForce(text))
		}
	}
	return ""
}

// unitOf looks in the header, then above the table, then in a note just below.
func (d *Document) unitOf(table int) string {
	t := d.Blocks[table].Table
	if unit := t.unitInHeader(); unit != "" {
		return unit
	}
	for _, b := range d.above(table) {
		text := d.Text(b)
		// Of a long paragraph, only the end leads in to the table.
		if unit := findUnit(text[max(0, len(text)-maxCaption):]); unit != "" {
			return unit
		}
	}
	below := at(d.Blocks, table+1)
	if below.Page != d.Blocks[table].Page || below.Table != nil || at(d.Blocks, table+2).Table != nil {
		return ""
	}
	text := d.Text(below)
	if len(text) <= maxCaption && findUnit(text) == text {
		return text
	}
	return ""
}

// unitInHeader returns a unit that holds for the whole table: one in its corner,
// or one that is all that its cell says. "Sales (millions)" is for one column only.
func (t *Table) unitInHeader() string {
	const widest = 50
	for row := range min(t.HeaderRows+1, t.Len()) {
		for column := range min(t.Columns, widest) {
			text := t.Cell(row, column).Value
			if len(text) > maxCaption {
				continue
			}
			unit := findUnit(text)
			inCorner := column == 0 && row < t.HeaderRows
			if unit != "" && (inCorner || unit == text && t.isAllOfRow(row, text)) {
				return unit
			}
		}
	}
	return ""
}

// isAllOfRow reports whether a row has nothing but text, past its label.
func (t *Table) isAllOfRow(row int, text string) bool {
	for _, value := range t.Values(row)[1:] {
		if value != "" && value != text {
			return false
		}
	}
	return true
}
