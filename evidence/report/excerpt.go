package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
)

// This file narrows a cited passage where the checks gave no evidence for it, as in
// a run that was stored before they did, or whose checks never ran.

// excerpt returns the sentences or rows of a cited passage that bear on the citing
// text. Where nothing tells which do, it returns them all.
func excerpt(c shirabe.Citation, citing string) []shirabe.Evidence {
	pieces, texts := piecesOf(c.Quote)
	chosen := choose(texts, citing)
	var narrowed []shirabe.Evidence
	length := 0
	for i, piece := range pieces {
		isWanted := slices.Contains(chosen, i) || len(chosen) == 0 && length < maxPassage
		if !isWanted {
			continue
		}
		length += utf8.RuneCountInString(texts[i])
		piece.Source, piece.Page = c.Location, c.Page
		narrowed = append(narrowed, piece)
	}
	if len(narrowed) == 0 {
		return []shirabe.Evidence{{Source: c.Location, Page: c.Page}}
	}
	return narrowed
}

// located gives a sentence or a row its place on the page, and a row its caption
// and unit, if the cited source has a layout.
func (r *report) located(e shirabe.Evidence, c citation) shirabe.Evidence {
	for _, s := range r.res.Sources {
		if s.Layout == nil || !c.isOf(s) {
			continue
		}
		if !isRow(e) {
			e.Boxes = linesOf(s, e.Text)
		} else if table := rowOf(s, e.Table.Rows[0].Cells, c.Quote); table != nil {
			e.Table = table
			return e
		}
		if len(e.Boxes) > 0 {
			break
		}
	}
	return e
}

// linesOf returns where a source's page has a sentence, or nil unless it has it once.
func linesOf(s shirabe.Source, sentence string) (boxes []shirabe.Box) {
	var page strings.Builder
	var lines []span
	for _, line := range s.Layout.Lines {
		start := page.Len()
		page.WriteString(lettersOf(readable(textAt(s, line.At))))
		lines = append(lines, span{start, page.Len()})
	}
	wanted := lettersOf(sentence)
	if wanted == "" || strings.Count(page.String(), wanted) != 1 {
		return nil
	}
	start := strings.Index(page.String(), wanted)
	for i, line := range lines {
		if line.start < start+len(wanted) && start < line.end {
			boxes = append(boxes, s.Layout.Lines[i].Box)
		}
	}
	return boxes
}

// rowOf returns a table of a source with only the row that has some cells and stands
// in a quoted passage, or nil unless there is one such row.
func rowOf(s shirabe.Source, cells []string, quote string) (found *shirabe.Table) {
	wanted := lettersOf(strings.Join(cells, ""))
	for _, table := range s.Layout.Tables {
		for _, row := range table.Rows {
			if lettersOf(strings.Join(row.Cells, "")) != wanted || !strings.Contains(quote, strings.TrimSpace(at(s.Passages, row.At.Passage))) {
				continue
			}
			if found != nil {
				return nil
			}
			found = new(table)
			found.Rows = []shirabe.Row{row}
		}
	}
	return found
}

func textAt(s shirabe.Source, place shirabe.Range) string {
	return span{place.Start, place.End}.of(at(s.Passages, place.Passage))
}

// choose returns the index of the text that best matches the citing text, and of
// one for each of its figures.
func choose(texts []string, citing string) (chosen []int) {
	ranked := evidence.Rank(citing, texts)
	order := slices.Clone(ranked)
	for i := range texts {
		order = append(order, i)
	}
	isMissing := false
	for _, figure := range figuresIn(citing) {
		has := func(i int) bool { return len(findFigures(texts[i], []string{figure})) > 0 }
		switch i := slices.IndexFunc(order, has); {
		case i < 0:
			isMissing = true
		case !slices.ContainsFunc(chosen, has):
			chosen = append(chosen, order[i])
		}
	}
	if isMissing { // it may be rounded or wrong, and the reader needs the source's own
		i := slices.IndexFunc(ranked, func(i int) bool { return figurePattern().MatchString(texts[i]) })
		if i < 0 {
			return nil
		}
		chosen = append(chosen, ranked[i])
	}
	if len(ranked) > 0 {
		chosen = append(chosen, ranked[0])
	}
	return chosen
}

// piecesOf cuts a passage into sentences and rows, and returns the text of each too.
func piecesOf(passage string) (pieces []shirabe.Evidence, texts []string) {
	var header []shirabe.Column
	var paragraph strings.Builder
	endParagraph := func() {
		text := readable(paragraph.String())
		paragraph.Reset()
		for _, s := range sentences(text) {
			pieces = append(pieces, shirabe.Evidence{Text: s.of(text)})
			texts = append(texts, s.of(text))
		}
	}
	lines := strings.Split(passage, "\n")
	for i, line := range lines {
		cells := cellsOf(line)
		if cells == nil {
			header = nil
			paragraph.WriteString(line + "\n")
			continue
		}
		endParagraph()
		switch {
		case isRule(line):
		case isRule(at(lines, i+1)):
			header = nil
			for _, text := range cells {
				header = append(header, shirabe.Column{Header: text})
			}
		default:
			pieces = append(pieces, shirabe.Evidence{Table: &shirabe.Table{Columns: header, Rows: []shirabe.Row{{Cells: cells}}}})
			texts = append(texts, strings.Join(cells, " "))
		}
	}
	endParagraph()
	return pieces, texts
}

// cellsOf returns nil for a line that is not a row of a Markdown table.
func cellsOf(line string) (cells []string) {
	line = strings.TrimSpace(line)
	if len(line) < 2 || line[0] != '|' || line[len(line)-1] != '|' {
		return nil
	}
	const escapedBar = "\x00"
	for text := range strings.SplitSeq(strings.ReplaceAll(line[1:len(line)-1], `\|`, escapedBar), "|") {
		cells = append(cells, readable(strings.ReplaceAll(text, escapedBar, "|")))
	}
	return cells
}

func isRule(line string) bool {
	return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: \r") == ""
}

// sentenceEnd leaves alone the stop of an abbreviation that a small letter or a
// digit follows, and a line break within a paragraph.
var sentenceEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\p{Ll}\d%)]{2}[.!?]["”’)]*|\d[.!?])\s+["“(]?\p{Lu}|([。！？][」』）]*)|(\n)\s*(?:\n|[-*•] |\d+\. )`)
})

// sentences returns where each is in a text, without the space around it.
func sentences(text string) (all []span) {
	start := 0
	add := func(end int) {
		if s := (span{start, end}).trimmed(text); s.start < s.end {
			all = append(all, s)
		}
		start = end
	}
	for _, m := range sentenceEnd().FindAllStringSubmatchIndex(text, -1) {
		add(max(m[3], m[5], m[7]))
	}
	add(len(text))
	return all
}

// sentenceAround widens a span to whole sentences, within its line.
func sentenceAround(text string, s span) span {
	line := span{strings.LastIndexByte(text[:s.start], '\n') + 1, s.end + len(firstLine(text[s.end:]))}
	around := s
	for _, sentence := range sentences(line.of(text)) {
		start, end := line.start+sentence.start, line.start+sentence.end
		if start < s.end && s.start < end {
			around = span{min(around.start, start), max(around.end, end)}
		}
	}
	return around
}

var figurePattern = sync.OnceValue(func() *regexp.Regexp {
	const digits = `\p{Nd}+(?:[,，]\p{Nd}{3})*(?:[.．]\p{Nd}+)?`
	return regexp.MustCompile(digits + `(?:[兆億万]` + digits + `)*`)
})

// figuresIn returns the digits of each figure in a text, in one spelling.
func figuresIn(text string) (figures []string) {
	for _, figure := range figurePattern().FindAllString(text, -1) {
		figures = append(figures, plainFigure(figure))
	}
	return figures
}

func plainFigure(figure string) string {
	return strings.ReplaceAll(width.Narrow.String(figure), ",", "")
}

// findFigures returns where a text has any of some figures, as [figuresIn] spells them.
func findFigures(text string, wanted []string) (found []span) {
	for _, m := range figurePattern().FindAllStringIndex(text, -1) {
		if slices.Contains(wanted, plainFigure(text[m[0]:m[1]])) {
			found = append(found, span{m[0], m[1]})
		}
	}
	return found
}
