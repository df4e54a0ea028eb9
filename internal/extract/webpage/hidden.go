package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isNotText reports whether n is of a kind that a reader does not see as text.
func isNotText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Svg, atom.Canvas, atom.Iframe, atom.Object, atom.Audio,
		atom.Video, atom.Select, atom.Textarea, atom.Dialog, atom.Rt, atom.Rp, atom.Title,
		atom.Noframes, atom.Noembed:
		return true
	case atom.Template: // unless it is a component's content, which the browser shows
		return !hasAttr(n, "shadowrootmode")
	case atom.Button: // but one that unfolds a section is its heading, as in a list of questions
		return headingLevel(n.Parent) == 0 && n.Parent.DataAtom != atom.Dt || !hasAttr(n, "aria-expanded")
	}
	// A formula comes twice: as MathML, and as a drawing of it.
	before := n.PrevSibling
	return before != nil && holdsMath(before) && attr(n, "aria-hidden") == "true"
}

func holdsMath(n *html.Node) bool { return n.FirstChild != nil && n.FirstChild.DataAtom == atom.Math }

// isHidden reports whether n's own attributes hide it.
func isHidden(n *html.Node) bool {
	// Text that is one click away, or that React sends hidden and then moves into place.
	role := attr(n, "role")
	if role == "tabpanel" || role == "region" || attr(n, "hidden") == "until-found" || strings.HasPrefix(attr(n, "id"), "S:") {
		return false
	}
	return !holdsMath(n) && (hasAttr(n, "hidden") || parseDeclarations(attr(n, "style")).hides)
}

// removeHidden removes what a page hides. If that is its body, which a script
// would reveal, it is kept, and removeHidden returns true.
func removeHidden(body *html.Node, rules styleRules, hasScript bool) (revealed bool) {
	var kept *html.Node
	if hasScript {
		kept = hiddenBody(body, hiddenParts(body))
	}
	prune(body, func(n *html.Node) bool { return n != kept && (isHidden(n) || rules.hidesWords(n)) })
	return kept != nil
}

// hiddenParts returns the outermost hidden elements that have room for a sentence.
func hiddenParts(n *html.Node) []*html.Node {
	var parts []*html.Node
	for c := range n.ChildNodes() {
		switch {
		case c.Type != html.ElementNode:
		case !isHidden(c):
			parts = append(parts, hiddenParts(c)...)
		case roleOf(c) == content && letters(textOf(c)) >= sentence:
			parts = append(parts, c)
		}
	}
	return parts
}

// hiddenBody returns the hidden part that has far more prose than the page shows,
// if the page shows hardly any or the part is marked as its main text.
func hiddenBody(body *html.Node, parts []*html.Node) *html.Node {
	if len(parts) == 0 {
		return nil
	}
	all := measureTree(body)
	largest := parts[0]
	for _, part := range parts {
		if all[part].prose > all[largest].prose {
			largest = part
		}
	}
	shown := all.shownProse(body)
	isMain := largest.DataAtom == atom.Main || largest.DataAtom == atom.Article || find(largest, atom.Main, atom.Article, atom.H1) != nil
	isBare := shown == 0 && all[body].text-all[largest].text < all[largest].text/2
	if all[largest].prose > 2*shown && (isMain || isBare) {
		return largest
	}
	return nil
}

// shownProse counts the prose in n that is neither hidden nor clutter.
func (all measures) shownProse(n *html.Node) int {
	prose := all[n].prose
	for c := range n.ChildNodes() {
		inner := all[c].prose
		if inner == 0 {
			continue
		}
		prose -= inner
		if !isHidden(c) && (roleOf(c) == content || inner >= 2*article) {
			prose += all.shownProse(c)
		}
	}
	return max(prose, 0)
}
