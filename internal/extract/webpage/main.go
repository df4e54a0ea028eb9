package webpage

import (
	"path"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mainContent removes a page's clutter and returns the element that holds its
// main text. It goes by tags, common class names and the shape of the text, and
// knows no site. A page with little prose, such as a notice or an index of
// links, is given whole.
func mainContent(body *html.Node) *html.Node {
	all := measureTree(body).without(clutter, body)
	if all.proseOutsideComments(body) >= article {
		all = all.without(comments, body)
	}

	best := all.declaredArticle(body)
	for n := range best.Descendants() {
		if m := all[n]; m.prose > 0 && isContainer(n) && m.gain() >= all[best].gain() {
			best = n
		}
	}
	if all[best].prose < article {
		return all.landmark(body)
	}
	best = all.widen(all.narrow(best))
	for _, n := range []*html.Node{best, best.Parent} {
		if all.isIndex(n) {
			return n
		}
	}
	all.trimLinks(best)
	return best
}

// declaredArticle returns the element that the page marks as its one article,
// or else body.
func (all measures) declaredArticle(body *html.Node) *html.Node {
	var bodies, articles []*html.Node
	for n := range body.Descendants() {
		if isArticleBody(n) && all[n].prose > 0 {
			bodies = append(bodies, n)
		} else if n.DataAtom == atom.Article && all[n].prose > 0 && find(n, atom.H1) != nil {
			articles = append(articles, n)
		}
	}
	for _, found := range [][]*html.Node{bodies, articles} {
		if len(found) == 1 && all[found[0]].prose >= 2*article {
			return found[0]
		}
	}
	return body
}

// without removes the elements that have the given role, unless that would
// leave nothing, and returns the measures of what is left.
func (all measures) without(unwanted role, body *html.Node) measures {
	page := all[body]
	var found []*html.Node
	left := page.text
	var search func(n *html.Node)
	search = func(n *html.Node) {
		for c := range n.ChildNodes() {
			m, ok := all[c]
			switch {
			case !ok || c.DataAtom == atom.Pre || c.DataAtom == atom.Code:
			case roleOf(c) == unwanted && (unwanted == comments || !isMisnamed(c, m, page)) && !isInSentence(c):
				found = append(found, c)
				left -= m.text
			case c.DataAtom != atom.Table || m.data < m.text: // a data table's column may be called "ranking"
				search(c)
			}
		}
	}
	search(body)
	if len(found) == 0 || left == 0 {
		return all
	}
	for _, n := range found {
		n.Parent.RemoveChild(n)
	}
	return measureTree(body)
}

// isMisnamed reports whether what is called clutter holds the page's text after
// all, as <div class="content-sidebar-wrap"> does.
func isMisnamed(n *html.Node, m, page measure) bool {
	if m.prose >= sentence && find(n, atom.Main) != nil || m.prose >= article && find(n, atom.H1) != nil {
		return true
	}
	if n.DataAtom == atom.Aside && page.prose-m.prose >= article {
		return false
	}
	return page.prose >= article && 2*m.prose > page.prose || 10*m.text > 9*page.text
}

// isInSentence reports whether n is inline with words on both sides of it.
func isInSentence(n *html.Node) bool {
	isWords := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && hasText(n.Data) }
	return !isBlock(n) && isWords(n.PrevSibling) && isWords(n.NextSibling)
}

func (all measures) proseOutsideComments(n *html.Node) int {
	prose := all[n].prose
	for c := range n.ChildNodes() {
		if inner := all[c].prose; inner > 0 && c.DataAtom != atom.Pre {
			prose -= inner
			if roleOf(c) != comments {
				prose += all.proseOutsideComments(c)
			}
		}
	}
	return prose
}

// isContainer leaves out the parts of a text, however much of it one may hold.
func isContainer(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Code, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dd, atom.Blockquote, atom.Details,
		atom.Table, atom.Tbody, atom.Tr, atom.Figure:
		return false
	}
	return true
}

// landmark returns what the page marks as its main part, or else its body.
func (all measures) landmark(body *html.Node) *html.Node {
	for n := range body.Descendants() {
		if (n.DataAtom == atom.Main || attr(n, "role") == "main") && all[n].text > 0 {
			return n
		}
	}
	return body
}

// narrow goes down to the innermost element that holds nearly all of n's prose,
// and all of its tables and code, and that has no paragraph of prose beside it.
func (all measures) narrow(n *html.Node) *html.Node {
	best, whole := n, all[n]
	for n != nil {
		var next *html.Node
		for c := range n.ChildNodes() {
			m := all[c]
			if c.DataAtom == atom.P && m.prose > 0 {
				return best
			}
			if 100*m.prose >= 85*whole.prose && m.data == whole.data {
				next = c
			}
		}
		n = next
		if n != nil && isContainer(n) {
			best = n
		}
	}
	return best
}

// widen goes up from an element that is only a part of the text, however large:
// a section, one post of a thread, or something within a list or a data table.
func (all measures) widen(n *html.Node) *html.Node {
	best := n
	for part := n; part.DataAtom != atom.Body && all[part].prose <= 2*all[n].prose; part = part.Parent {
		if all.isPart(part) {
			best = part.Parent
		}
	}
	return best
}

func (all measures) isPart(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Li, atom.Ul, atom.Ol, atom.Dd, atom.Dl, atom.Details, atom.Blockquote:
		return true
	case atom.Table:
		return isDataTable(n)
	}
	if first := firstBlockWithText(n); first != nil && headingLevel(first) > 1 && (n.DataAtom == atom.Section || attr(n, "class") == "section") {
		return true
	}
	if attr(n, "class") == "" && n.DataAtom != atom.Article {
		return false
	}
	return slices.ContainsFunc(twins(n), func(twin *html.Node) bool { return all[twin].gain() > 0 && attr(twin, "class") == attr(n, "class") })
}

// isIndex reports whether n's prose only introduces a list of links.
func (all measures) isIndex(n *html.Node) bool {
	links := 0
	for c := range n.ChildNodes() {
		if c.DataAtom == atom.Ul || c.DataAtom == atom.Ol || c.DataAtom == atom.Dl || c.DataAtom == atom.Table {
			links += all[c].linked
		}
	}
	return links > all[n].prose
}

// trimLinks removes the lists of links that come after the last of the prose,
// unless they lead to documents.
func (all measures) trimLinks(n *html.Node) {
	for _, c := range slices.Backward(slices.Collect(n.ChildNodes())) {
		switch m := all[c]; {
		case c.Type == html.TextNode && hasText(c.Data):
			return
		case m.prose > 0:
			if isContainer(c) {
				all.trimLinks(c)
			}
			return
		case m.mostlyLinks() && isBlock(c) && !linksToDocument(c):
			n.RemoveChild(c)
		}
	}
}

func linksToDocument(n *html.Node) bool {
	for d := range n.Descendants() {
		if d.DataAtom == atom.A && slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx", ".csv"}, path.Ext(attr(d, "href"))) {
			return true
		}
	}
	return false
}
