package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Amounts of text are counted in letters, with a CJK character as two.
const (
	headline = 25  // a shorter link may be a name or a date
	sentence = 60  // a shorter run of text may be a label
	article  = 400 // less prose than this is a blurb
)

// A measure sums up the text in an element.
type measure struct {
	text      int
	linked    int // the part of text that is in links outside prose
	prose     int // the part that is in sentences, code or data tables
	data      int // the part of prose that is in code or data tables
	headlines int // blocks that are only a link to another page
}

func (m measure) plus(o measure) measure {
	return measure{m.text + o.text, m.linked + o.linked, m.prose + o.prose, m.data + o.data, m.headlines + o.headlines}
}

// gain is how much an element looks like main text and not like its surroundings.
func (m measure) gain() int { return m.prose - m.linked/2 - (m.text-m.linked-m.prose)/4 }

func (m measure) mostlyLinks() bool { return 2*m.linked > m.text }

// measures holds the measure of each element that has text.
type measures map[*html.Node]measure

// A setting is what the elements around a node make of its text.
type setting struct {
	link bool
	away bool // the link leads to another page
	data bool // in code or a table with headers
}

func measureTree(root *html.Node) measures {
	all := measures{}
	all.add(root, setting{})
	return all
}

// add measures n. It returns the text in blocks apart from that not yet in any.
func (all measures) add(n *html.Node, in setting) (whole measure, loose looseText) {
	if n.Type == html.TextNode {
		loose.text = letters(n.Data)
		if in.link {
			loose.linked = loose.text
		}
		if in.away {
			loose.away = loose.text
		}
		return measure{}, loose
	}
	switch n.DataAtom {
	case atom.A:
		href := attr(n, "href")
		in.link = href != "" && (href[0] != '#' || headingLevel(n.Parent) == 0) // headings link to themselves
		in.away = href != "" && !strings.Contains(href, "#")
	case atom.Pre:
		in.data = true
	case atom.Table:
		in.data = in.data || isDataTable(n) && find(n, atom.Th) != nil
	}
	for c := range n.ChildNodes() {
		m, l := all.add(c, in)
		whole = whole.plus(m)
		loose = looseText{loose.text + l.text, loose.linked + l.linked, loose.away + l.away}
	}
	if isBlock(n) {
		whole, loose = whole.plus(loose.asBlock(in.data)), looseText{}
	}
	// Without headers, a table may as well be a menu.
	if n.DataAtom == atom.Table && 4*whole.linked < whole.text && len(tableRows(n)) > 1 && isDataTable(n) {
		whole = measure{text: whole.text, prose: whole.text, data: whole.text}
	}
	if isTeaser(n, whole) {
		whole.linked, whole.prose = whole.text, 0
	}
	if m := whole.plus(measure{text: loose.text, linked: loose.linked}); m.text > 0 {
		all[n] = m
	}
	return whole, loose
}

// looseText counts the letters of a block's own text, those of them in links,
// and those in links to other pages.
type looseText struct{ text, linked, away int }

func (l looseText) asBlock(isData bool) measure {
	if isData {
		return measure{text: l.text, prose: l.text, data: l.text}
	}
	if own := l.text - l.linked; own >= sentence && 3*own > l.text {
		return measure{text: l.text, prose: l.text}
	}
	m := measure{text: l.text, linked: l.linked}
	if l.away >= headline && l.away == l.text {
		m.headlines = 1
	}
	return m
}

// isTeaser recognises a card that advertises another page: a linked headline
// and a blurb, next to others of its kind.
func isTeaser(n *html.Node, m measure) bool {
	return m.headlines == 1 && m.data == 0 && m.prose > 0 && m.prose < article && m.text < 2*article && len(twins(n)) > 0
}

// twins returns the elements on either side of n that have its tag and first class.
func twins(n *html.Node) []*html.Node {
	kind := func(n *html.Node) string {
		class, _, _ := strings.Cut(strings.TrimSpace(attr(n, "class")), " ")
		return class
	}
	before, after := n.PrevSibling, n.NextSibling
	for before != nil && before.Type != html.ElementNode {
		before = before.PrevSibling
	}
	for after != nil && after.Type != html.ElementNode {
		after = after.NextSibling
	}
	var found []*html.Node
	for _, s := range []*html.Node{before, after} {
		if s != nil && s.Data == n.Data && kind(s) == kind(n) {
			found = append(found, s)
		}
	}
	return found
}

func letters(s string) int {
	n := 0
	for _, c := range s {
		if isCJK(c) {
			n += 2
		} else if !isCollapsible(c) {
			n++
		}
	}
	return n
}
