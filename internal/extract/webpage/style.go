package webpage

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
)

// A look is what, in the way that an element is set, changes what its text says.
type look struct {
	style document.Style
	font  *symbol.Font
	paint paint
}

// declarations are what a style attribute or a rule says of a look.
type declarations struct {
	look
	// setsFont is true if it names a font, which may be an ordinary one.
	setsFont bool
	hides    bool
}

func parseDeclarations(css string) declarations {
	var d declarations
	var isRelative, isSmall, isMovedUp bool
	for property, value := range declarationsIn(strings.ToLower(css)) {
		switch property {
		case "text-decoration", "text-decoration-line":
			if strings.Contains(value, "line-through") {
				d.style |= document.Struck
			}
		case "vertical-align":
			switch value {
			case "super":
				d.style |= document.Raised
			case "sub":
				d.style |= document.Lowered
			}
		case "position":
			isRelative = value == "relative"
		case "font-size":
			isSmall = true
		case "top":
			isMovedUp = strings.HasPrefix(value, "-")
		case "font-family":
			first, _, _ := strings.Cut(value, ",")
			d.font, d.setsFont = symbol.Lookup(first), true
		case "display":
			d.hides = d.hides || value == "none"
		case "visibility":
			d.hides = d.hides || value == "hidden"
		}
	}
	// This is how filings made from word processors raise the number of a note.
	if isRelative && isSmall && isMovedUp {
		d.style |= document.Raised
	}
	return d
}

// styleRules holds, by class, what a page's own style sheets say in rules that
// name nothing but that class. Word processors save struck and raised text so.
type styleRules map[string]declarations

var (
	cssComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->`) })
	classAlone = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\w*\.([\w-]+)\s*$`) })
)

// ownStyleSheets returns the text of the style sheets within a page, without comments.
func ownStyleSheets(root *html.Node) string {
	var sheets strings.Builder
	for n := range root.Descendants() {
		if n.DataAtom == atom.Style && attr(n, "media") != "print" {
			sheets.WriteString(textOf(n))
		}
	}
	css := sheets.String()
	if strings.Contains(css, "/*") || strings.Contains(css, "<!--") {
		css = cssComment().ReplaceAllString(css, "")
	}
	return css
}

func readStyleRules(css string) styleRules {
	rules := styleRules{}
	// shown holds the selectors of rules that may show again what another hides.
	var shown []string
	depth := 0
	for rule := range strings.SplitSeq(css, "}") {
		depth += strings.Count(rule, "{")
		open := strings.LastIndexByte(rule, '{')
		selectors, body := rule[:max(open, 0)], rule[open+1:]
		d := parseDeclarations(body)
		if !d.hides && (strings.Contains(body, "display") || strings.Contains(body, "visibility")) {
			shown = append(shown, selectors)
		}
		if depth == 1 && d != (declarations{}) { // deeper rules hold only on some screens
			rules.add(selectors, d)
		}
		depth = max(depth-1, 0)
	}
	for _, selectors := range shown {
		for name := range strings.FieldsFuncSeq(selectors, func(c rune) bool { return strings.ContainsRune(" \n\t.,:>+~[{()", c) }) {
			if d := rules[name]; d.hides {
				d.hides = false
				rules[name] = d
			}
		}
	}
	return rules
}

func (rules styleRules) add(selectors string, d declarations) {
	for selector := range strings.SplitSeq(selectors, ",") {
		if m := classAlone().FindStringSubmatch(selector); m != nil {
			rules[m[1]] = d.over(rules[m[1]])
		}
	}
}

func (d declarations) over(base declarations) declarations {
	d.style |= base.style
	d.hides = d.hides || base.hides
	if !d.setsFont {
		d.font, d.setsFont = base.font, base.setsFont
	}
	return d
}

// of returns what n's classes and its style attribute say.
func (rules styleRules) of(n *html.Node) declarations {
	var d declarations
	for class := range strings.FieldsSeq(attr(n, "class")) {
		d = rules[class].over(d)
		// The common style sheets, which a page only links to, name it so.
		if strings.HasSuffix(class, "line-through") && !strings.Contains(class, ":") || strings.HasSuffix(class, "strikethrough") {
			d.style |= document.Struck
		}
	}
	if css := attr(n, "style"); css != "" {
		d = parseDeclarations(css).over(d)
	}
	return d
}

// lookOf returns the look of n, within an element whose look is outer.
func (p *page) lookOf(n *html.Node, outer look) look {
	d := p.rules.of(n)
	if isBlock(n) { // a block is not raised, whatever its style says
		d.style &= document.Struck
	}
	inner := look{style: outer.style | d.style | tagStyle(n), font: outer.font, paint: p.paints.paintOf(n, outer.paint)}
	inner.style &^= document.Hidden
	if inner.paint.isUnseen() {
		inner.style |= document.Hidden
	}
	if face := attr(n, "face"); n.DataAtom == atom.Font && face != "" {
		inner.font = symbol.Lookup(face)
	}
	if d.setsFont {
		inner.font = d.font
	}
	return inner
}

func tagStyle(n *html.Node) document.Style {
	switch n.DataAtom {
	case atom.Del, atom.S, atom.Strike:
		return document.Struck
	case atom.Sup:
		return document.Raised
	case atom.Sub:
		return document.Lowered
	}
	return 0
}

// hidesWords reports whether a style sheet hides n, and n is a few words within a
// line, such as the key that a table is sorted by. They would run into those
// beside them. A longer part is likelier to be one click away.
func (rules styleRules) hidesWords(n *html.Node) bool {
	return len(rules) > 0 && !isBlock(n) && !holdsMath(n) && rules.of(n).hides && letters(textOf(n)) < sentence
}
