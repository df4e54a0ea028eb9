// Package webpage reads the main text of an HTML page, and refuses a page that
// only stands in front of another.
package webpage

import (
	"context"
	"net/url"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
)

// Options say where a page came from. All are optional.
type Options struct {
	// URL is the page's address, for making links absolute.
	URL *url.URL
	// Charset is the encoding that the server named, and Encoding the one that the user did.
	Charset, Encoding string
	// Whole asks for all of the text, as of a mail, which has no menus to leave
	// out and is never a wall.
	Whole bool
}

// Read returns the text of a page. Besides the errors of [document], it returns
// [ErrLoginWall], [ErrBotCheck], [ErrNeedsJavaScript] or a [*ForwardError].
func Read(ctx context.Context, data []byte, options Options) (document.Document, error) {
	if len(data) > maxHTMLBytes {
		return document.Document{}, document.OverLimit("the page", maxHTMLBytes)
	}
	source, err := charset.DecodeReceived(data, options.Charset, options.Encoding)
	if err != nil {
		return document.Document{}, err
	}
	root, err := parseHTML(ctx, source)
	if err != nil {
		return document.Document{}, err
	}
	facts := readFacts(root, options.URL)
	css := ownStyleSheets(root)
	p := &page{base: facts.base, rules: readStyleRules(css), paints: readPaintRules(root, css), budget: document.MaxText}
	if body := find(root, atom.Body); body != nil {
		p.renderBody(body, facts, options.Whole)
	}
	if p.budget < 0 {
		return document.Document{}, document.OverLimit("the page's text", document.MaxText)
	}
	doc, err := p.builder.Document()
	if err != nil {
		return document.Document{}, err
	}
	doc.Title, doc.Date = facts.title, facts.date
	if options.Whole {
		return doc, nil
	}
	return p.screen(doc, facts, options.URL)
}

func (p *page) renderBody(body *html.Node, facts pageFacts, whole bool) {
	spellOutControls(body)
	spellOutPictures(body)
	prune(body, isNotText)
	p.removeHidden(body, facts.hasScript)
	if whole {
		p.render(body)
	} else {
		p.render(mainContent(body))
	}
}
