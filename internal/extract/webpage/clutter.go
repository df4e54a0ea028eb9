package webpage

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A role is what an element's tag, ARIA role, class and id say that it is for.
type role int

const (
	content  role = iota
	comments      // readers' replies, which on a forum are the content
	clutter       // navigation, advertising, captions, bylines and the like
)

// numberedCaption matches a caption that the text refers to, unlike a photo's.
var numberedCaption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(Fig(ure|\.)|Table|Chart|図表?|表)[\s\x{a0}]*[\d０-９]`)
})

func roleOf(n *html.Node) role {
	if isArticleBody(n) {
		return content
	}
	switch n.DataAtom {
	case atom.Nav, atom.Footer, atom.Noscript, atom.Label, atom.Menu:
		return clutter
	case atom.Aside:
		if r := attr(n, "role"); r != "note" && r != "doc-footnote" && !hasWord(attr(n, "class"), isCalloutWord) {
			return clutter
		}
	case atom.Figure:
		if find(n, atom.Table, atom.Pre, atom.Blockquote) != nil || numberedCaption().MatchString(textOf(n)) {
			return content
		}
		if find(n, atom.Img, atom.Picture) != nil {
			return clutter
		}
	case atom.Figcaption, atom.Caption: // it goes or stays with its figure
		return content
	case atom.Main, atom.Tr, atom.Th, atom.Tbody, atom.Thead, atom.Pre, atom.Code, atom.H1:
		return content
	}
	switch attr(n, "role") {
	case "navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog", "tooltip":
		return clutter
	case "main":
		return content
	}
	names := attr(n, "class")
	if id := attr(n, "id"); !isAnchor(n, id) {
		names += " " + id
	}
	switch {
	case hasWord(names, isClutterWord) && find(n, atom.Pre) == nil:
		return clutter
	case hasWord(names, isCommentWord):
		return comments
	}
	return content
}

func isArticleBody(n *html.Node) bool { return attr(n, "itemprop") == "articleBody" }

// isAnchor reports whether an id was made from a heading's words, as in
// <section id="sharing-cookies">, and so says nothing of the element's role.
func isAnchor(n *html.Node, id string) bool {
	isSection := n.DataAtom == atom.Section && attr(n, "class") == "" || attr(n, "class") == "section"
	return isSection || headingLevel(n) > 0 || n.DataAtom == atom.Dt || !isBlock(n) || strings.Count(id, "-") > 2
}

// hasWord splits class names at punctuation and capitals, so that "share" is
// found in "post-share" and "ShareBar" but not in "shareholders".
func hasWord(names string, match func(word string) bool) bool {
	for name := range strings.FieldsSeq(names) {
		if isModifier(name) {
			continue
		}
		for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '-' || c == '_' }) {
			if hasCamelWord(strings.TrimRight(part, "0123456789"), match) {
				return true
			}
		}
	}
	return false
}

func hasCamelWord(name string, match func(word string) bool) bool {
	const longestHash = 6 // build tools add names like "adKqa", which hold words by chance
	start := 0
	for i := 1; i < len(name) && len(name) > longestHash; i++ {
		if unicode.IsUpper(rune(name[i])) && unicode.IsLower(rune(name[i-1])) {
			if match(strings.ToLower(name[start:i])) {
				return true
			}
			start = i
		}
	}
	return match(strings.ToLower(name[start:]))
}

// isModifier reports whether a class gives an element's state, topic or styling
// and not its role: "has-sidebar", "tag-social", "md:hidden".
func isModifier(class string) bool {
	first, _, _ := strings.Cut(class, "-")
	switch first {
	case "has", "with", "no", "is", "tag", "category":
		return len(first) < len(class)
	}
	return strings.ContainsAny(class, ":[")
}

func isClutterWord(word string) bool {
	switch word {
	case "nav", "navi", "navbar", "navigation", "gnav", "menu", "breadcrumb", "breadcrumbs", "topicpath", "pankuzu",
		"pagination", "pager", "prev", "toc", "sidebar", "footer", "masthead", "toolbar", "skip", "headerlink", "editsection",
		"ad", "ads", "advert", "advertisement", "advertising", "sponsor", "sponsored", "promo", "banner", "cta", "outbrain", "taboola",
		"share", "sharing", "sharedaddy", "social", "sns", "newsletter", "subscribe", "subscription", "signup", "login",
		"related", "relatedposts", "recommend", "recommended", "recommendations", "popular", "trending", "ranking", "teaser",
		"cookie", "consent", "gdpr", "modal", "popup", "tooltip", "dropdown",
		"byline", "bio", "timestamp", "tags", "caption", "credit", "credits", "copyright", "gallery", "slideshow",
		"signature", "reactions", "feedback", "noprint", "nocontent", "sr", "visuallyhidden":
		return true
	}
	return false
}

func isCommentWord(word string) bool {
	return word == "comment" || word == "comments" || word == "commentlist" || word == "disqus" || word == "respond"
}

func isCalloutWord(word string) bool {
	switch word {
	case "note", "tip", "warning", "caution", "important", "admonition", "callout", "footnote", "footnotes":
		return true
	}
	return false
}
