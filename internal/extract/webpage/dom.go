package webpage

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func hasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// find returns the first element below n with one of the tags, or nil.
func find(n *html.Node, tags ...atom.Atom) *html.Node {
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && slices.Contains(tags, d.DataAtom) {
			return d
		}
	}
	return nil
}

// textOf returns the text below n with its white space as written.
func textOf(n *html.Node) string {
	var b strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		}
	}
	return b.String()
}

// prune removes the elements below n for which unwanted is true.
func prune(n *html.Node, unwanted func(*html.Node) bool) {
	for c := n.FirstChild; c != nil; {
		next := c.NextSibling
		if c.Type == html.ElementNode {
			if unwanted(c) {
				n.RemoveChild(c)
			} else {
				prune(c, unwanted)
			}
		}
		c = next
	}
}

// within returns the nearest element around n with one of the tags, or nil.
func within(n *html.Node, tags ...atom.Atom) *html.Node {
	for a := range n.Ancestors() {
		if slices.Contains(tags, a.DataAtom) {
			return a
		}
	}
	return nil
}

// replaceWithText turns an element into a span that holds only text.
func replaceWithText(n *html.Node, text string) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
	n.DataAtom, n.Data, n.Namespace = atom.Span, "span", ""
	n.AppendChild(&html.Node{Type: html.TextNode, Data: text})
}

func hasText(s string) bool { return strings.TrimSpace(s) != "" }

func headingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.Header, atom.Hgroup, atom.Hr, atom.Li, atom.Main, atom.Nav, atom.Ol,
		atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th,
		atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return headingLevel(n) > 0
}
