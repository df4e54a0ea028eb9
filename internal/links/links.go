// Package links finds URLs in text and tells whether one has been seen.
package links

import (
	"iter"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLength is above what browsers and servers commonly accept.
const maxLength = 8192

// Find yields each http or https URL in text, less the punctuation of the
// sentence or the Markdown around it. Japanese puts no space after a URL, so
// where one runs into non-ASCII text there are two readings: the short one is
// its ASCII start, and otherwise equals the long one.
func Find(text string) iter.Seq2[string, string] {
	return func(yield func(long, short string) bool) {
		for rest := text; ; {
			i := strings.Index(rest, "http")
			if i < 0 {
				return
			}
			rest = rest[i:]
			if !strings.HasPrefix(rest, "http://") && !strings.HasPrefix(rest, "https://") {
				rest = rest[len("http"):]
				continue
			}
			long := rest[:end(rest)]
			rest = rest[len(long):]
			short := long
			if j := strings.IndexFunc(long, func(r rune) bool { return r >= utf8.RuneSelf }); j >= 0 {
				short = long[:j]
			}
			const trailing = ".,;:!?*'"
			if !yield(strings.TrimRight(long, trailing), strings.TrimRight(short, trailing)) {
				return
			}
		}
	}
}

// end finds where the URL at the start of s stops.
func end(s string) int {
	depth := 0
	for i, r := range s {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
			if depth < 0 {
				return i
			}
		case i >= maxLength || unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("\"<>`|\\、。，「」『』（）【】“”", r):
			return i
		}
	}
	return len(s)
}

// Canonical returns one spelling for URLs that differ only in their fragment,
// the case of the host, percent-encoding or a last slash. It returns "" for
// anything but an http or https URL.
func Canonical(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	query, err := url.PathUnescape(u.RawQuery)
	if err != nil {
		query = u.RawQuery
	}
	var user string
	if u.User != nil {
		user = u.User.String() + "@"
	}
	return u.Scheme + "://" + user + strings.ToLower(u.Host) + strings.TrimSuffix(u.Path, "/") + "?" + query
}
