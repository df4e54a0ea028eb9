package webpage

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// maxLinkLen is the longest address that is kept. A longer one leaves only its text.
const maxLinkLen = 2048

func (r *renderer) link(n *html.Node) {
	target := r.resolve(attr(n, "href"))
	if target == "" || r.href != "" {
		r.children(n)
		return
	}
	// A Markdown link cannot span blocks, so a linked card gets the link on its
	// heading or first paragraph.
	label := n
	for inner := firstBlockWithText(label); inner != nil; inner = firstBlockWithText(label) {
		label = inner
	}
	if label != n {
		a := &html.Node{Type: html.ElementNode, DataAtom: atom.A, Data: "a", Attr: n.Attr}
		for c := label.FirstChild; c != nil; c = label.FirstChild {
			label.RemoveChild(c)
			a.AppendChild(c)
		}
		label.AppendChild(a)
		r.children(n)
		return
	}
	for d := range n.Descendants() {
		if d.DataAtom == atom.Br {
			d.Type, d.DataAtom, d.Data = html.TextNode, 0, " "
		}
	}
	r.href = target
	r.wrap("[", "]("+target+")", n)
	r.href = ""
}

func firstBlockWithText(n *html.Node) *html.Node {
	for d := range n.Descendants() {
		if d.Type != html.TextNode || !hasText(d.Data) {
			continue
		}
		for p := d.Parent; p != n; p = p.Parent {
			if isBlock(p) {
				return p
			}
		}
	}
	return nil
}

// resolve returns the absolute address of a link that is worth following.
func (p *page) resolve(href string) string {
	href = strings.TrimSpace(href)
	u, err := url.Parse(href)
	if err != nil || href == "" || href[0] == '#' {
		return ""
	}
	if p.base != nil {
		u = p.base.ResolveReference(u)
	}
	target := u.String()
	if u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "" || len(target) > maxLinkLen {
		return ""
	}
	return document.EscapeAddress(target)
}
