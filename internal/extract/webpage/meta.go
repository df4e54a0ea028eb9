package webpage

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/isodate"
)

// pageFacts are what a page says of itself in parts that are not shown.
type pageFacts struct {
	title, date  string
	base         *url.URL
	hasScript    bool
	hasPassword  bool
	hasEmptyApp  bool     // the element that a JavaScript framework fills is empty
	hasChallenge bool     // it has the markup of a known bot check
	refresh      string   // the address that it soon forwards to
	scripted     string   // the address that a short script goes to
	alwaysGoes   bool     // that script does so without a condition or a click
	hasData      bool     // a script holds much data, from which text may be made
	frames       []string // the addresses of the pages and files that it shows within itself
	noscript     string   // the first message for browsers without JavaScript
}

func readFacts(root *html.Node, address *url.URL) pageFacts {
	facts := pageFacts{base: address}
	var titleTag, socialTitle, linkedDate, metaDate, timeDate string
	var headings []string
	for n := range root.Descendants() {
		if n.Type != html.ElementNode || n.Namespace != "" {
			continue
		}
		if attr(n, "itemprop") == "datePublished" {
			setOnce(&metaDate, isodate.Parse(attr(n, "content")+attr(n, "datetime")))
		}
		facts.hasEmptyApp = facts.hasEmptyApp || isEmptyApp(n)
		facts.hasChallenge = facts.hasChallenge || isChallenge(n)
		switch n.DataAtom {
		case atom.Title:
			setOnce(&titleTag, document.OneLine(textOf(n)))
		case atom.H1:
			if len(headings) < 10 {
				headings = append(headings, strings.Trim(document.OneLine(textOf(n)), " ¶#\u200b"))
			}
		case atom.Base:
			if u, err := url.Parse(attr(n, "href")); err == nil && address != nil {
				facts.base = address.ResolveReference(u)
			} else if err == nil && u.IsAbs() {
				facts.base = u
			}
		case atom.Frame, atom.Iframe, atom.Embed, atom.Object:
			address := cmp.Or(attr(n, "src"), attr(n, "data"))
			if address != "" && !isHidden(n) && attr(n, "width") != "0" && attr(n, "width") != "1" && within(n, atom.Noscript) == nil {
				facts.frames = append(facts.frames, address)
			}
		case atom.Noscript:
			if facts.noscript == "" {
				facts.noscript = document.OneLine(textOf(n))
			}
		case atom.Input:
			facts.hasPassword = facts.hasPassword || strings.EqualFold(attr(n, "type"), "password")
		case atom.Script:
			if attr(n, "type") == "application/ld+json" {
				setOnce(&linkedDate, publishedDate(textOf(n)))
			} else {
				facts.hasScript = true
				facts.noteScript(textOf(n), attr(n, "type"))
			}
		case atom.Body:
			facts.noteScript(attr(n, "onload"), "")
		case atom.Time:
			if hasAttr(n, "pubdate") || strings.Contains(attr(n, "class"), "publish") {
				setOnce(&timeDate, isodate.Parse(attr(n, "datetime")))
			}
		case atom.Meta:
			if strings.EqualFold(attr(n, "http-equiv"), "refresh") && within(n, atom.Noscript) == nil {
				setOnce(&facts.refresh, refreshAddress(attr(n, "content")))
			}
			name := attr(n, "property")
			setOnce(&name, attr(n, "name"))
			switch strings.ToLower(name) {
			case "og:title":
				setOnce(&socialTitle, document.OneLine(attr(n, "content")))
			case "article:published_time", "og:article:published_time", "date", "pubdate", "publishdate", "publish-date",
				"dc.date", "dc.date.issued", "dcterms.issued", "dcterms.date", "citation_publication_date", "citation_date":
				setOnce(&metaDate, isodate.Parse(attr(n, "content")))
			}
		}
	}
	facts.title = chooseTitle(titleTag, socialTitle, headings)
	facts.date = cmp.Or(linkedDate, metaDate, timeDate)
	return facts
}

func (facts *pageFacts) noteScript(script, kind string) {
	const muchData = 1000 // bytes
	facts.hasData = facts.hasData || len(script) > muchData && (strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "template"))
	if address := scriptedAddress(script); address != "" && facts.scripted == "" {
		facts.scripted = address
		facts.alwaysGoes = !hasCondition().MatchString(script)
	}
}

func setOnce(field *string, value string) {
	if *field == "" {
		*field = value
	}
}

// chooseTitle prefers a heading that the page's title confirms, since it comes
// without the site's name.
func chooseTitle(titleTag, socialTitle string, headings []string) string {
	stated := cmp.Or(socialTitle, titleTag)
	for _, h := range headings {
		if h != "" && (stated == "" || strings.HasPrefix(stated, h) && 3*len(h) > len(stated)) {
			return h
		}
	}
	return stated
}

// publishedDate reads schema.org's datePublished from JSON-LD.
func publishedDate(linkedData string) string {
	for _, path := range []string{"datePublished", "#.datePublished|0", `\@graph.#.datePublished|0`} {
		if date := isodate.Parse(gjson.Get(linkedData, path).Str); date != "" {
			return date
		}
	}
	return ""
}
