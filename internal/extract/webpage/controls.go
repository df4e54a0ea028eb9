package webpage

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// spellOutControls turns the controls of a form that has been filled in into
// text, and keeps their labels. An empty form says nothing, and stays clutter.
func spellOutControls(body *html.Node) {
	var controls, labels []*html.Node
	// filled holds the forms that have a value. Controls in no form are under nil.
	filled := map[*html.Node]bool{}
	for n := range body.Descendants() {
		if n.DataAtom == atom.Label {
			labels = append(labels, n)
		}
		if value := controlValue(n); value != "" {
			controls = append(controls, n)
			form := within(n, atom.Form)
			filled[form] = filled[form] || value != document.TickBox(false)
		}
	}
	spelled := map[*html.Node]bool{}
	ids := map[string]bool{}
	for _, n := range controls {
		// A box in a list of tasks says something even if none is ticked.
		if filled[within(n, atom.Form)] || hasAttr(n, "disabled") {
			spellOut(n)
			spelled[within(n, atom.Label)], ids[attr(n, "id")] = true, true
		}
	}
	for _, label := range labels {
		form := within(label, atom.Form)
		if form != nil && filled[form] || spelled[label] || hasAttr(label, "for") && ids[attr(label, "for")] {
			label.DataAtom = atom.Span
		}
	}
}

func spellOut(control *html.Node) {
	value := " " + controlValue(control) + " "
	if hasAttr(control, "aria-checked") { // what it holds is its label
		value += textOf(control)
	}
	replaceWithText(control, value)
}

// controlValue returns what a form control shows, or "" for any other node.
func controlValue(n *html.Node) string {
	switch n.DataAtom {
	case atom.Input:
		return inputValue(n)
	case atom.Textarea:
		return document.OneLine(textOf(n))
	case atom.Select:
		var chosen []string
		for option := range n.Descendants() {
			// A choice without a value is a prompt, such as "Choose a month".
			isPrompt := hasAttr(option, "value") && attr(option, "value") == ""
			if option.DataAtom == atom.Option && hasAttr(option, "selected") && !isPrompt {
				chosen = append(chosen, document.OneLine(textOf(option)))
			}
		}
		return strings.Join(chosen, ", ")
	}
	if role := attr(n, "role"); (role == "checkbox" || role == "radio") && hasAttr(n, "aria-checked") {
		return document.TickBox(attr(n, "aria-checked") == "true")
	}
	return ""
}

func inputValue(input *html.Node) string {
	switch strings.ToLower(attr(input, "type")) {
	case "checkbox", "radio":
		// Buttons in a row with no words between them switch tabs.
		if isInput(input.PrevSibling) || isInput(input.NextSibling) {
			return ""
		}
		return document.TickBox(hasAttr(input, "checked"))
	case "", "text", "number", "date", "time", "datetime-local", "month", "week", "email", "tel", "range":
		value := document.OneLine(attr(input, "value"))
		if strings.Contains(value, "://") { // an address to copy, in a box for sharing
			return ""
		}
		return value
	}
	return ""
}

// isInput reports whether n is an input that can be seen.
func isInput(n *html.Node) bool {
	return n != nil && n.DataAtom == atom.Input && !strings.EqualFold(attr(n, "type"), "hidden")
}

// spellOutPictures turns into text the pictures that stand for some: a formula,
// an emoji, and a tick or a cross that is all that a table's cell holds.
func spellOutPictures(body *html.Node) {
	for _, n := range slices.Collect(body.Descendants()) {
		if n.Parent == nil { // it was within an icon that is now text
			continue
		}
		switch n.DataAtom {
		case atom.Script:
			if strings.HasPrefix(attr(n, "type"), "math/tex") {
				replaceWithText(n, "$"+textOf(n)+"$")
			}
		case atom.Img:
			if attr(n, "aria-hidden") != "true" && hasWord(attr(n, "class"), isTextPictureWord) {
				replaceWithText(n, attr(n, "alt"))
			}
		case atom.Tr:
			// An icon in a table of one row only decorates a tip or a warning.
			if hasRowAbove(n) {
				for _, cell := range rowCells(n) {
					spellOutIcon(cell)
				}
			}
		}
	}
}

func hasRowAbove(row *html.Node) bool {
	for _, part := range []*html.Node{row, row.Parent} {
		for before := part.PrevSibling; before != nil; before = before.PrevSibling {
			if before.DataAtom == atom.Tr || before.DataAtom == atom.Thead || before.DataAtom == atom.Tbody {
				return true
			}
		}
	}
	return false
}

func isTextPictureWord(word string) bool {
	return word == "math" || word == "latex" || word == "tex" || word == "equation" || word == "emoji"
}

func spellOutIcon(cell *html.Node) {
	const longestName = 30
	icon := cell
	for icon.DataAtom != atom.Img && icon.DataAtom != atom.Svg && onlyChild(icon) != nil {
		icon = onlyChild(icon)
	}
	isDrawn := icon.DataAtom == atom.Svg || icon.FirstChild == nil
	if icon == cell || !isDrawn || icon.Parent.DataAtom == atom.A {
		return
	}
	name := cmp.Or(attr(icon, "alt"), attr(icon, "aria-label"), attr(icon, "title"), document.OneLine(textOf(icon)))
	if name != "" && letters(name) <= longestName {
		replaceWithText(icon, name)
	}
}

// onlyChild returns the element that is all that n holds, or nil.
func onlyChild(n *html.Node) *html.Node {
	var only *html.Node
	for c := range n.ChildNodes() {
		switch {
		case c.Type == html.ElementNode && only == nil:
			only = c
		case c.Type == html.ElementNode, c.Type == html.TextNode && hasText(c.Data):
			return nil
		}
	}
	return only
}
