package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
)

func (r *renderer) code(n *html.Node) {
	if find(n, atom.Pre) != nil {
		r.children(n)
		return
	}
	text := r.codeText(n)
	switch {
	case strings.Contains(strings.TrimSpace(text), "\n") && find(n, atom.Br, atom.Div) != nil:
		r.pre(n)
	case find(n, atom.A) != nil || !hasText(text):
		r.children(n)
	case strings.Contains(text, "`"):
		r.wrap("`` ", " ``", n)
	default:
		r.wrap("`", "`", n)
	}
}

func (r *renderer) pre(n *html.Node) {
	text := strings.TrimRight(strings.TrimLeft(r.codeText(n), "\n"), " \t\n")
	r.endBlock(2)
	if r.inCell || text == "" {
		r.text(text)
		r.endBlock(2)
		return
	}
	mark := "```"
	for strings.Contains(text, mark) {
		mark += mark
	}
	// The block starts at the margin, even in a list, so that the code is exact.
	if r.marker != "" {
		r.write("")
	}
	r.flush()
	r.budget -= len(text)
	r.builder.Add(document.Block{Kind: document.KindCode}, mark+codeLanguage(n)+"\n"+text+"\n"+mark)
	r.breaks = 2
}

// codeText is textOf for highlighted code, whose lines may be elements.
func (r *renderer) codeText(n *html.Node) string {
	var text []byte
	var walk func(*html.Node, paint)
	walk = func(n *html.Node, drawn paint) {
		for c := range n.ChildNodes() {
			start := len(text)
			if c.Type == html.TextNode && drawn.isUnseen() {
				text = append(text, document.Mark(document.Run{Text: c.Data, Style: document.Hidden}, "", "")...)
			} else if c.Type == html.TextNode {
				text = append(text, c.Data...)
			}
			walk(c, r.paints.paintOf(c, drawn))
			// Laws and notices are often set as preformatted text.
			if style := tagStyle(c); style != 0 {
				marked := document.Mark(document.Run{Text: string(text[start:]), Style: style}, string(text[max(start-1, 0):start]), "")
				text = append(text[:start], marked...)
			}
			if c.DataAtom == atom.Br || isBlock(c) && len(text) > 0 && text[len(text)-1] != '\n' {
				text = append(text, '\n')
			}
		}
	}
	walk(n, r.look.paint)
	return strings.ReplaceAll(charset.UnixLines(string(text)), "\u00a0", " ")
}

func codeLanguage(pre *html.Node) string {
	for _, n := range []*html.Node{pre.FirstChild, pre, pre.Parent} {
		if n == nil {
			continue
		}
		for class := range strings.FieldsSeq(attr(n, "class")) {
			if name, ok := strings.CutPrefix(class, "language-"); ok && !strings.Contains(name, "`") {
				return name
			}
		}
	}
	return ""
}
