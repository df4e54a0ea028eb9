package webpage

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// isNotText reports whether n is of a kind that a reader does not see as text.
func isNotText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Svg, atom.Canvas, atom.Iframe, atom.Object, atom.Audio,
		atom.Video, atom.Select, atom.Textarea, atom.Dialog, atom.Rt, atom.Rp, atom.Title,
		atom.Noframes, atom.Noembed:
		return true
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
	if n.DataAtom == atom.Template { // unless it is a component's content, which the browser shows
		return !hasAttr(n, "shadowrootmode")
	}
	// Text that is one click away, or that React sends hidden and then moves into place.
	role := attr(n, "role")
	if role == "tabpanel" || role == "region" || attr(n, "hidden") == "until-found" || strings.HasPrefix(attr(n, "id"), "S:") {
		return false
	}
	return !holdsMath(n) && (hasAttr(n, "hidden") || hasAttr(n, "style") && parseDeclarations(attr(n, "style")).hides)
}

// removeHidden removes what a page hides. If that is its body, which a script
// would reveal, it is kept. If it only may be, the page says that it was not read.
func (p *page) removeHidden(body *html.Node, hasScript bool) {
	var kept []*html.Node
	if parts := hiddenParts(body); hasScript && len(parts) > 0 {
		all := measureTree(body)
		largest, shown := all.withMostProse(parts), all.shownProse(body)
		isMain := largest.DataAtom == atom.Main || largest.DataAtom == atom.Article || find(largest, atom.Main, atom.Article, atom.H1) != nil
		isBare := shown == 0 && all[body].text-all[largest].text < all[largest].text/2
		switch {
		case all[largest].prose <= 2*shown:
		case isMain || isBare:
			kept = all.wrappers(largest)
			p.builder.Add(document.Block{Kind: document.KindNotice}, "The page hides its text until a script shows it")
		case shown < article:
			p.builder.AddUnread("text that the page hides, which a script may show, was not read")
		}
	}
	prune(body, func(n *html.Node) bool { return (isHidden(n) || p.rules.hidesWords(n)) && !slices.Contains(kept, n) })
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

func (all measures) withMostProse(parts []*html.Node) *html.Node {
	return slices.MaxFunc(parts, func(a, b *html.Node) int { return all[a].prose - all[b].prose })
}

// wrappers returns a hidden part, with those within it that hide most of its prose again.
func (all measures) wrappers(part *html.Node) []*html.Node {
	inner := hiddenParts(part)
	if len(inner) == 0 || 2*all[all.withMostProse(inner)].prose <= all[part].prose {
		return []*html.Node{part}
	}
	return append(all.wrappers(all.withMostProse(inner)), part)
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
