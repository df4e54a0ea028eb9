package extract

import (
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

func readHTML(ctx context.Context, data []byte, charset string, opts Options) (Document, error) {
	if len(data) > maxHTMLBytes {
		return Document{}, overBytes("the page", maxHTMLBytes)
	}
	source, err := decodeHTML(data, charset, opts.Encoding)
	if err != nil {
		return Document{}, err
	}
	root, err := parseHTML(ctx, source)
	if err != nil {
		return Document{}, err
	}
	facts := readFacts(root, opts.URL)
	body := find(root, atom.Body)
	if body == nil {
		return Document{}, ErrEmpty
	}
	prune(body, isUnseen)
	text, err := render(mainContent(body), facts.base)
	if err != nil {
		return Document{}, err
	}
	if err := checkWall(text, facts); err != nil {
		return Document{}, err
	}
	return Document{Document: document.Document{Title: facts.title, Date: facts.date, Pages: []string{text}}}, nil
}

// isUnseen reports whether a reader of the page would not see n as text.
func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Svg, atom.Canvas, atom.Iframe, atom.Object, atom.Audio,
		atom.Video, atom.Select, atom.Textarea, atom.Dialog, atom.Rt, atom.Rp, atom.Title,
		atom.Noframes, atom.Noembed:
		return true
	case atom.Button: // but one that unfolds a section is its heading, as in a list of questions
		return headingLevel(n.Parent) == 0 && n.Parent.DataAtom != atom.Dt || !hasAttr(n, "aria-expanded")
	}
	// Text that is one click away, or that React sends hidden and then moves into place.
	if role := attr(n, "role"); role == "tabpanel" || role == "region" || attr(n, "hidden") == "until-found" || strings.HasPrefix(attr(n, "id"), "S:") {
		return false
	}
	// A formula comes twice: as MathML, often hidden, and as a drawing of it.
	if n.FirstChild != nil && n.FirstChild.DataAtom == atom.Math {
		return false
	}
	if before := n.PrevSibling; before != nil && before.FirstChild != nil && before.FirstChild.DataAtom == atom.Math && attr(n, "aria-hidden") == "true" {
		return true
	}
	style := strings.ReplaceAll(strings.ToLower(attr(n, "style")), " ", "")
	return hasAttr(n, "hidden") || strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}
