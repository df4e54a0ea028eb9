package original

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/document"
)

// ellipsis stands where evidence was cut short.
const ellipsis = "…"

// maxCandidates is how many places that read the same are compared.
const maxCandidates = 1000

// marks says where a place is in the text of its page.
type marks struct {
	// words are sentences and cells, in order, and rows are the rows of tables.
	words, rows []document.Span
}

func (m marks) isEmpty() bool { return len(m.words)+len(m.rows) == 0 }

// start returns the offset of the first mark, or zero if there is none.
func (m marks) start() int {
	if m.isEmpty() {
		return 0
	}
	return slices.MinFunc(slices.Concat(m.words, m.rows), byStart).Start
}

func byStart(a, b document.Span) int { return cmp.Compare(a.Start, b.Start) }

// locate finds the evidence of a place by its words, since a run stores no offsets.
func locate(doc *document.Document, page int, place report.Place) (found marks) {
	text := doc.Pages[page-1]
	for _, e := range place.Evidence {
		if e.Table == nil {
			if span, ok := findSentence(text, e.Text, place.Passages); ok {
				found.words = append(found.words, span)
			}
			continue
		}
		row, ok := findRow(doc, page, e.Table, place.Passages)
		if !ok {
			continue
		}
		found.rows = append(found.rows, row.span())
		if cell, ok := row.findCell(e); ok {
			found.words = append(found.words, cell.Span)
		}
	}
	slices.SortFunc(found.words, byStart)
	return found
}

// findSentence returns the occurrence of a sentence that stands among the same words
// as it does in one of the passages.
func findSentence(text, sentence string, passages []string) (span document.Span, ok bool) {
	sentence = strings.TrimSpace(strings.Trim(sentence, ellipsis))
	candidates := occurrences(text, sentence)
	if len(candidates) == 0 {
		// The lines of source code are shown to Claude with their numbers.
		candidates = occurrences(text, strings.TrimSpace(strings.TrimLeft(sentence, "0123456789:|")))
	}
	if len(candidates) == 0 {
		candidates = looseOccurrences(text, sentence)
	}
	return likeliest(candidates, func(c document.Span) int { return sharedContext(text, c, passages) })
}

func occurrences(text, part string) (spans []document.Span) {
	for from := 0; part != "" && len(spans) < maxCandidates; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			break
		}
		spans = append(spans, document.Span{Start: from + i, End: from + i + len(part)})
		from += i + len(part)
	}
	return spans
}

// looseOccurrences finds a sentence that has lost its markup. Between its words may
// stand the address of a link, struck or hidden text, a tag, or any punctuation.
func looseOccurrences(text, sentence string) (spans []document.Span) {
	const between = `(?:\]\([^\s)]*\)|~~.*?~~|\[hidden: .*?\]|</?\w+>|[^\pL\pN])*`
	words := wordPattern().FindAllString(sentence, -1)
	pattern, err := regexp.Compile(strings.Join(words, between))
	if err != nil || len(words) == 0 {
		return nil
	}
	for _, m := range pattern.FindAllStringIndex(text, maxCandidates) {
		spans = append(spans, document.Span{Start: m[0], End: m[1]})
	}
	return spans
}

// wordPattern takes each Japanese character as a word, since markup can stand between any two.
var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z]+|[0-9]+|[\pL\pN]`) })

// likeliest returns the first of the candidates with the highest score.
func likeliest[T any](candidates []T, score func(T) int) (best T, ok bool) {
	if len(candidates) == 0 {
		return best, false
	}
	return slices.MaxFunc(candidates, func(a, b T) int { return cmp.Compare(score(a), score(b)) }), true
}

// sharedContext counts the bytes around a span of a text that are also around the
// same words in one of the passages. It is -1 if no passage has those words.
func sharedContext(text string, span document.Span, passages []string) int {
	most := -1
	for _, passage := range passages {
		before, after, ok := strings.Cut(passage, text[span.Start:span.End])
		if ok {
			most = max(most, commonSuffix(before, text[:span.Start])+commonPrefix(after, text[span.End:]))
		}
	}
	return most
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func commonSuffix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}

// A tableRow is one row of a document's table.
type tableRow struct {
	table *document.Table
	index int
}

func (r tableRow) span() document.Span { return r.table.Row(r.index).Span }

// findRow returns the row of a page that has the cells of the one row of cited.
func findRow(doc *document.Document, page int, cited *shirabe.Table, passages []string) (row tableRow, ok bool) {
	wanted := cited.Rows[0]
	var candidates []tableRow
	for _, b := range doc.BlocksOn(page) {
		if b.Table == nil {
			continue
		}
		first, end := rowsNumbered(b.Table, wanted.Number)
		for i := first; i < end && len(candidates) < maxCandidates; i++ {
			if hasInOrder(b.Table.Values(i), wanted.Cells) {
				candidates = append(candidates, tableRow{b.Table, i})
			}
		}
	}
	return likeliest(candidates, func(r tableRow) int { return sharedContext(doc.Pages[page-1], r.span(), passages) })
}

// rowsNumbered returns the range of the rows that can have a number on their sheet.
// Any row can have the number zero.
func rowsNumbered(table *document.Table, number int) (first, end int) {
	if number == 0 {
		return 0, table.Len()
	}
	first = sort.Search(table.Len(), func(i int) bool { return table.Row(i).Number >= number })
	return first, min(first+1, table.Len())
}

// hasInOrder allows for other values between the cells, since the evidence from a
// wide table has only some of its columns.
func hasInOrder(values, cells []string) bool {
	for _, cell := range cells {
		i := slices.IndexFunc(values, func(value string) bool { return readsAs(value, cell) })
		if i < 0 {
			return false
		}
		values = values[i+1:]
	}
	return true
}

// readsAs reports whether a cell of the evidence is a value, or the start of a long one.
func readsAs(value, cell string) bool {
	start, isCut := strings.CutSuffix(cell, ellipsis)
	return value == cell || isCut && strings.HasPrefix(value, start)
}

// findCell returns the cell of r that some evidence highlights. Of several that read
// the same, it takes the one whose column is likest the cited one.
func (r tableRow) findCell(e shirabe.Evidence) (cell document.Cell, ok bool) {
	var candidates []document.Cell
	for column := range r.table.Columns {
		if cell := r.table.Cell(r.index, column); e.Text != "" && readsAs(cell.Value, e.Text) {
			candidates = append(candidates, cell)
		}
	}
	var cited shirabe.Column
	if e.Column < len(e.Table.Columns) {
		cited = e.Table.Columns[e.Column]
	}
	// Each of these tells more surely than all those after it.
	const sameLetter, sameHeader, sameIndex = 4, 2, 1
	return likeliest(candidates, func(c document.Cell) (score int) {
		if cited.Letter != "" && cited.Letter == letterOf(r.table, c.Column) {
			score += sameLetter
		}
		if cited.Header == r.table.Header(c.Column) {
			score += sameHeader
		}
		if c.Column == e.Column {
			score += sameIndex
		}
		return score
	})
}

// letterOf returns the name of a column on its sheet. It is empty in other tables.
func letterOf(table *document.Table, column int) string {
	return strings.TrimRight(table.Address(0, column), "0123456789")
}
