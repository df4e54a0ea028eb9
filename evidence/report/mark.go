package report

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
)

// A mark is a node that we add to the answer. It is the number of a note, the
// warning for a doubt, or else a highlight around its child.
type mark struct {
	ast.BaseInline
	// at is the offset in the answer that a number or a warning follows.
	at    int
	note  *note
	doubt *doubt
	// followsFigure is set for a warning about a figure, a quotation or a link.
	followsFigure bool
	// class is that of a highlight in the style sheet.
	class string
}

var markKind = sync.OnceValue(func() ast.NodeKind { return ast.NewNodeKind("Mark") })

func (m *mark) Kind() ast.NodeKind        { return markKind() }
func (m *mark) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(m, nil) }

func newMark(m *mark) *mark {
	m.Init(m)
	return m
}

// rank orders the marks at one offset: the warning for a figure, the numbers, and
// then the warning for a sentence.
func (m *mark) rank() int {
	switch {
	case m.note != nil:
		return 1
	case m.followsFigure:
		return 0
	}
	return 2
}

// A slot is a run of the answer's text or code, which marks can follow.
type slot struct {
	span
	node ast.Node
}

type slots []slot

func slotsOf(a prose.Answer) (all slots) {
	for n := range prose.Nodes(a.Root) {
		if start, end := prose.Span(n); end > start {
			all = append(all, slot{span{start, end}, n})
		}
	}
	return all
}

// before returns the last slot that starts before an offset, or else the first.
func (all slots) before(offset int) slot {
	after := sort.Search(len(all), func(i int) bool { return all[i].start >= offset })
	return all[max(0, after-1)]
}

// markAnswer puts the numbers and the warnings into the answer, and takes out of it
// what could mislead. The warning for a claim is at the end of its sentence or, in a
// table, in the cell at fault.
func (r *report) markAnswer() {
	if all := slotsOf(r.answer); len(all) > 0 {
		var marks []*mark
		for _, n := range r.notes {
			for _, offset := range n.at {
				marks = append(marks, newMark(&mark{at: offset, note: n}))
			}
		}
		for _, d := range r.doubts {
			if !d.isMarked() {
				continue
			}
			m := newMark(&mark{at: d.check.End, doubt: d, followsFigure: !d.isSentence()})
			if len(d.culprits) > 0 && inCell(all.before(m.at).node) {
				m.at, m.followsFigure = d.culprits[0].end, true
			}
			marks = append(marks, m)
		}
		r.place(all, marks)
	}
	r.disarmLinks()
	r.subordinateHeadings()
}

// place puts each mark after the last visible character before its offset. Working
// on the tree keeps marks out of code, link targets and the syntax of tables.
func (r *report) place(all slots, marks []*mark) {
	for _, m := range marks {
		m.at = span{0, m.at}.trimmed(r.res.Text).end
	}
	slices.SortStableFunc(marks, func(a, b *mark) int { return cmp.Or(cmp.Compare(a.at, b.at), a.rank()-b.rank()) })
	anchors := map[ast.Node]ast.Node{}
	for _, m := range marks {
		n := all.before(m.at).node
		if link, ok := prose.Enclosing[*ast.Link](n); ok {
			n = link
		}
		if t, ok := n.(*ast.Text); ok {
			start, end := prose.Span(t)
			prose.Cut(t, max(start, min(m.at, end)))
		} else {
			if anchors[n] == nil {
				anchors[n] = anchorAfter(n)
			}
			n = anchors[n]
		}
		n.Parent().InsertBefore(n, m)
	}
}

func (r *report) highlightDoubts() {
	for _, status := range []shirabe.CheckStatus{shirabe.Unchecked, shirabe.NotFound} {
		var sentences, culprits []span
		for _, d := range r.doubts {
			switch {
			case d.check.Status != status || !d.isMarked():
			case d.isSentence():
				sentences = append(sentences, spanOf(d.check).trimmed(r.res.Text))
				culprits = append(culprits, d.culprits...)
			default:
				culprits = append(culprits, spanOf(d.check))
			}
		}
		r.highlight(sentences, "doubted "+string(toneOf(status)))
		r.highlight(culprits, "failed "+string(toneOf(status)))
	}
}

// highlight wraps each run of text that is in one of some spans.
func (r *report) highlight(spans []span, class string) {
	spans = disjoint(spans)
	if len(spans) == 0 {
		return
	}
	for _, s := range slotsOf(r.answer) {
		t, isText := s.node.(*ast.Text)
		first := sort.Search(len(spans), func(i int) bool { return spans[i].end > s.start })
		for _, wanted := range spans[first:] {
			if !isText || wanted.start >= s.end {
				break
			}
			prose.Cut(t, max(wanted.start, s.start))
			inside := prose.Cut(t, min(wanted.end, s.end))
			m := newMark(&mark{class: class})
			t.Parent().ReplaceChild(inside, m)
			m.AppendChild(inside)
		}
	}
}

func literal(s string) text.SingleLineValue {
	return text.NewSingleLineValueFromString(s, text.IdentityDecoder)
}

// anchorAfter adds empty text after a node that cannot be split.
func anchorAfter(n ast.Node) ast.Node {
	anchor := ast.NewText(literal(""))
	var added ast.Node = anchor
	if _, ok := n.(*ast.CodeBlock); ok {
		added = ast.NewParagraph()
		added.AppendChild(anchor)
	}
	n.Parent().InsertAfter(n, added)
	return anchor
}
