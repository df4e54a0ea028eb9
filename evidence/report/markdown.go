package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// Markdown returns the verdict and the answer, with a footnote for each piece of
// evidence. What is in doubt, what is missing and the sources follow.
func Markdown(res *shirabe.Result, o Options) string {
	var parts []string
	for _, r := range newReports(res, o) {
		r.markAnswer()
		if o.Titled || o.Conversation {
			parts = append(parts, r.titleBlocks()...)
		}
		parts = append(parts, r.markdownBlocks()...)
	}
	return joinBlocks(parts...) + "\n"
}

// joinBlocks leaves out those that are empty.
func joinBlocks(blocks ...string) string {
	var kept []string
	for _, b := range blocks {
		if b != "" {
			kept = append(kept, strings.TrimRight(b, " "))
		}
	}
	return strings.Join(kept, "\n\n")
}

// section is empty if it has nothing under its heading.
func section(heading string, blocks ...string) string {
	content := joinBlocks(blocks...)
	if content == "" {
		return ""
	}
	return "## " + heading + "\n\n" + content
}

// indented makes blocks the continuation of a list item or a footnote.
func indented(blocks string, by int) string {
	lines := strings.Split(blocks, "\n")
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = strings.Repeat(" ", by) + line
		}
	}
	return strings.Join(lines, "\n")
}

func paragraph(text string) string { return escapeLineStart(escape(text)) }

func codeBlock(language, code string) string {
	code = trimLines(code)
	fence := fenceFor(code, 3)
	return fence + language + "\n" + code + "\n" + fence
}

// titleBlocks gives a long question as code, which keeps it as it was typed.
func (r *report) titleBlocks() []string {
	title, isWhole := r.title()
	blocks := []string{"# " + strings.ReplaceAll(escape(title), "#", `\#`), escape(r.date())}
	if !isWhole && r.res.Task != "" {
		blocks = append(blocks, codeBlock("text", r.res.Task))
	}
	return blocks
}

func (r *report) markdownBlocks() []string {
	w := r.words
	opinion, doubted := r.opinions()
	blocks := []string{
		r.verdictBlock(),
		r.blocks(r.answer.Root, "\n\n"),
		section(w.checks, r.faultList(), r.uncheckedList(), r.tallyList(), r.method()),
		section(w.opinion, opinion, bullets(doubted)),
		section(w.missing, bullets(r.gaps())),
		section(w.unread, bullets(r.unreadEntries())),
		section(w.sources, r.sourceList(), r.searchSummary()),
	}
	for _, n := range r.notes {
		blocks = append(blocks, r.footnote(n))
	}
	return blocks
}

func (r *report) verdictBlock() string {
	v := r.verdict()
	lines := []string{strings.TrimSpace("> **" + escape(r.headline(v)) + "** " + escape(r.breakdown(v)))}
	for _, notice := range r.notices() {
		lines = append(lines, "> **"+escape(notice)+"**")
	}
	return strings.Join(lines, "\n>\n")
}

func bullets(entries []entry) string {
	var lines []string
	for _, e := range entries {
		line := e.note
		if e.text != "" {
			line = e.text + " — " + e.note
		}
		lines = append(lines, "- "+paragraph(line))
	}
	return strings.Join(lines, "\n")
}

// faultList gives each fault with what the source has.
func (r *report) faultList() string {
	faults, more := r.doubtsWith(shirabe.NotFound)
	var items []string
	for _, d := range faults {
		blocks := []string{bullets([]entry{{r.subject(d), r.warning(d)}})}
		for _, x := range d.exhibits {
			blocks = append(blocks, r.exhibitBlocks(escape(r.origin(x)), x))
		}
		items = append(items, indented(joinBlocks(blocks...), len("- ")))
	}
	return joinBlocks(append(items, bullets(r.moreEntry(more)))...)
}

func (r *report) uncheckedList() string {
	list := bullets(r.uncheckedEntries())
	if list == "" {
		return ""
	}
	return joinBlocks(strings.TrimSpace(r.words.statuses[shirabe.Unchecked]+r.words.colon), list)
}

func (r *report) tallyList() string {
	kinds, _ := r.tallies()
	var parts []string
	for _, t := range kinds {
		parts = append(parts, r.words.kinds[t.kind]+r.words.colon+r.words.count(t)+r.words.period)
	}
	return r.words.sentences(parts...)
}

func (r *report) sourceList() string {
	var lines []string
	for _, s := range r.sources {
		details := r.details(s, s.notes...)
		if webURL(s.location) != "" { // which the link has
			details = slices.DeleteFunc(details, func(d string) bool { return d == oneLine(s.location, maxExcerpt) })
		}
		var numbers []int
		for _, n := range s.notes {
			numbers = append(numbers, n.number)
		}
		details = append(details, fmt.Sprintf(r.words.citedIn, joinInts(numbers)))
		lines = append(lines, "- "+s.link()+" — "+escape(strings.Join(details, " · ")))
	}
	return strings.Join(lines, "\n")
}

// link returns the name of s in Markdown, as a link if it is on the web.
func (s *source) link() string {
	if url := webURL(s.location); url != "" {
		return "[" + escapeMarkup(s.name()) + "](" + url + ")"
	}
	return paragraph(s.name())
}

func (r *report) footnote(n *note) string {
	w := r.words
	label := w.calculation
	if n.source != nil {
		label = n.source.link()
	}
	if n.page > 0 {
		label += w.comma + w.pages(n.page)
	}
	if n.check.Status != shirabe.Found {
		label += escape(fmt.Sprintf(w.warning, r.finding(n.check)))
	}
	return fmt.Sprintf("[^%d]: %s", n.number, indented(r.exhibitBlocks(label, n.exhibits...), 4))
}

// exhibitBlocks puts the sentences on the line of the label, which is Markdown, and
// any table or query below.
func (r *report) exhibitBlocks(label string, exhibits ...*exhibit) string {
	w := r.words
	var inline, below []string
	for _, x := range exhibits {
		if x.isQuery() {
			below = addNew(below, codeBlock("sql", x.formula))
		}
		switch {
		case x.isPicture:
			inline = append(inline, w.fromPicture+w.period)
		case x.table != nil:
			g := x.grid()
			inline = addNew(inline, escape(g.caption))
			below = append(below, tableBlock(g), paragraph(strings.Join(x.remarks, " ")))
		case x.formula != "" && !x.isQuery():
			inline = append(inline, codeSpan(oneLine(x.formula, maxPassage), false)+" = "+escape(x.result().text))
		case x.text.text != "":
			inline = append(inline, fmt.Sprintf(w.quoted, escape(x.text.readable().shortened().text)))
		}
		for _, input := range x.inputs {
			below = append(below, "- "+indented(r.exhibitBlocks(paragraph(r.inputLabel(input)), input), len("- ")))
		}
	}
	if len(inline) > 0 {
		label += w.colon + strings.Join(inline, " ")
	}
	return joinBlocks(append([]string{label}, below...)...)
}

func tableBlock(g grid) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	var header, rule []string
	for column := range g.rows[0] {
		header = append(header, escape(at(g.header, column)))
		if g.isNumeric(column) {
			rule = append(rule, "---:")
		} else {
			rule = append(rule, "---")
		}
	}
	lines := []string{line(header), "|" + strings.Join(rule, "|") + "|"}
	for _, row := range g.rows {
		var cells []string
		for _, c := range row {
			text := escape(c.text)
			if c.isMarked && text != "" {
				text = "**" + text + "**"
			}
			cells = append(cells, text)
		}
		lines = append(lines, line(cells))
	}
	return strings.Join(lines, "\n")
}
