package prose

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
)

// WWWScheme is put before an address that starts with www. to make a URL of it.
const WWWScheme = "https://"

// wwwAddress leaves out the punctuation of the sentence, and a name that is the end
// of a longer one, of a URL or of a mail address.
var wwwAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^a-z\d./@-])(www\.[a-z\d][\w.~:/?#@!$&+,;=%-]*[a-z\d/#=%-])`)
})

// WWWURLs returns the URL for each address in a text that starts with www.
func WWWURLs(s string) (urls []string) {
	if !hasWWW(s) {
		return nil
	}
	for _, m := range wwwAddress().FindAllStringSubmatch(s, -1) {
		urls = append(urls, WWWScheme+m[1])
	}
	return urls
}

// hasWWW spares most texts the regular expression, which is far slower.
func hasWWW(s string) bool { return strings.Contains(s, "ww.") || strings.Contains(s, "WW.") }

func (a Answer) linkifyWWW(t *ast.Text) {
	if _, linked := Enclosing[*ast.Link](t); linked || t.Value.IsOwned() {
		return
	}
	start, content := t.Value.Index().Start, string(t.Value.Bytes(a.Source))
	if !hasWWW(content) {
		return
	}
	for _, m := range wwwAddress().FindAllStringSubmatchIndex(content, -1) {
		Cut(t, start+m[2])
		label := Cut(t, start+m[3])
		link := ast.NewLink(text.NewSingleLineValueFromString(WWWScheme+content[m[2]:m[3]], text.IdentityDecoder))
		t.Parent().ReplaceChild(label, link)
		link.AppendChild(label)
	}
}
