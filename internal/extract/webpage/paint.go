package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// A paint is all that is known of how an element's text is drawn. The zero paint
// is that of a page's root.
type paint struct {
	ink, background colour.Range
	// isTiny is true of text too small to read, and isClear of text in no colour.
	isTiny, isClear bool
	// isFadedOut is true within an element that has no opacity, and mayFadeIn if a
	// script or an animation could give it some.
	isFadedOut, mayFadeIn bool
}

// isUnseen reports whether the text is sure not to show.
func (p paint) isUnseen() bool {
	background := p.background.Over(colour.White)
	// On a gradient, clear text may be the shape that the gradient is cut to.
	isClear := p.isClear && background != colour.Any
	return p.isTiny || p.isFadedOut && !p.mayFadeIn || isClear || p.ink.Over(colour.Black).IsUnseenOn(background)
}

// paintRules holds what a page's style sheets may do to the paint of an element.
// Selectors are not matched in full. A rule is filed under one name that its
// elements must have, and is taken as a possibility for all that have it.
type paintRules struct {
	// byName is keyed by ".class", "#id", a tag or "*".
	byName map[string]painting
	// hasScript is true if a script may restyle an element, or fade it in.
	hasScript bool
}

// readPaintRules takes the text of the page's own style sheets.
func readPaintRules(root *html.Node, css string) paintRules {
	rules := paintRules{byName: map[string]painting{}}
	for n := range root.Descendants() {
		linksSheet := n.DataAtom == atom.Link && strings.Contains(strings.ToLower(attr(n, "rel")), "stylesheet")
		mayBeDark := n.DataAtom == atom.Meta && attr(n, "name") == "color-scheme" && strings.Contains(attr(n, "content"), "dark")
		// A column's colour lies behind cells that are not within it.
		paintsColumn := (n.DataAtom == atom.Col || n.DataAtom == atom.Colgroup) && !ownPaint(n).background.IsEmpty()
		switch {
		case linksSheet, mayBeDark, paintsColumn:
			return paintRules{byName: map[string]painting{"*": anyPainting()}}
		case n.DataAtom == atom.Script:
			rules.hasScript = true
		}
	}
	rules.addSheet(strings.ToLower(css))
	return rules
}

func (rules paintRules) addSheet(css string) {
	depth := 0
	for rule := range strings.SplitSeq(css, "}") {
		depth += strings.Count(rule, "{")
		open := strings.LastIndexByte(rule, '{')
		before, body := rule[:max(open, 0)], rule[open+1:]
		start := strings.LastIndexAny(before, "{;") + 1
		// These bring rules that are not read: another sheet, or those around a nested rule.
		isNested := strings.Contains(before[:start], "background") || open < 0 && strings.Contains(body, "background")
		if strings.Contains(before, "@import") || strings.Contains(body, "@import") || isNested {
			rules.byName["*"] = anyPainting()
		}
		if stated := parsePainting(body); stated != (painting{}) {
			for selector := range strings.SplitSeq(before[start:], ",") {
				rules.add(strings.TrimSpace(selector), stated, depth == 1)
			}
		}
		depth = max(depth-1, 0)
	}
}

// add files one rule. A rule that is not at the top of its sheet holds only on some screens.
func (rules paintRules) add(selector string, stated painting, isAtTop bool) {
	name := nameOfSubject(selector)
	if !isAtTop || name != selector {
		stated = stated.uncertain()
	}
	if name == "col" || name == "colgroup" {
		name, stated = "td", stated.uncertain()
	}
	rules.byName[name] = rules.byName[name].or(stated)
}

// nameOfSubject returns a name that every element which a selector picks must have.
func nameOfSubject(selector string) string {
	if strings.ContainsAny(selector, `()[]\&`) {
		return "*"
	}
	subject := selector[strings.LastIndexAny(selector, " \t\n>+~")+1:]
	if subject == ":root" {
		return "html"
	}
	subject, _, _ = strings.Cut(subject, ":")
	if subject == "" {
		return "*"
	}
	return subject[max(strings.LastIndexAny(subject, ".#"), 0):]
}

// paintOf returns the paint of n, within an element whose paint is outer.
func (rules paintRules) paintOf(n *html.Node, outer paint) paint {
	if n.Type != html.ElementNode {
		return outer
	}
	inner := rules.sheetPainting(n).apply(presentation(n).apply(outer))
	if css := attr(n, "style"); css != "" {
		inner = parsePainting(strings.ToLower(css)).apply(inner)
	}
	inner.mayFadeIn = inner.mayFadeIn || rules.hasScript
	return inner
}

// sheetPainting joins the rules that may pick n.
func (rules paintRules) sheetPainting(n *html.Node) painting {
	all := rules.byName["*"]
	if all == anyPainting() {
		return all
	}
	classes, id := attr(n, "class"), attr(n, "id")
	if rules.hasScript && classes+id != "" {
		return anyPainting()
	}
	all = all.or(rules.byName[strings.TrimPrefix(n.Data, inertPrefix)])
	for class := range strings.FieldsSeq(strings.ToLower(classes)) {
		all = all.or(rules.byName["."+class])
	}
	return all.or(rules.byName["#"+strings.ToLower(id)])
}

// presentation returns what n's tag and its old-style attributes paint.
func presentation(n *html.Node) painting {
	var p painting
	switch n.DataAtom {
	case atom.A:
		if hasAttr(n, "href") {
			p.setInk("")
		}
	case atom.Mark, atom.Button:
		p.setInk("")
		p.setBackground("")
	case atom.Font:
		p.setsSize = hasAttr(n, "size")
		if hasAttr(n, "color") {
			p.setInk(oldStyleColour(attr(n, "color")))
		}
	case atom.Body:
		if hasAttr(n, "text") {
			p.setInk(oldStyleColour(attr(n, "text")))
		}
	case atom.Table:
		p.setsSize = true // A page with no doctype starts its sizes afresh there.
	}
	if hasAttr(n, "bgcolor") {
		p.setBackground(oldStyleColour(attr(n, "bgcolor")))
	}
	if hasAttr(n, "background") {
		p.hasEffect = true
	}
	return p
}

// ownPaint returns what n's attributes paint on nothing.
func ownPaint(n *html.Node) paint { return paintRules{}.paintOf(n, paint{}) }

// oldStyleColour gives a colour in an attribute the "#" that it may lack.
func oldStyleColour(value string) string {
	value = strings.ToLower(strings.TrimSpace(value))
	if colour.Hex(value) != colour.Any {
		return "#" + value
	}
	return value
}
