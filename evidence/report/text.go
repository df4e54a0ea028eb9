package report

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/shirabe-agent/shirabe/internal/links"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// The lengths, in characters, at which outside text is cut. A passage is a few
// sentences, so its limit only keeps a whole document from being copied in.
const (
	maxName     = 40
	maxLabel    = 160
	maxExcerpt  = 300
	maxSentence = 600
	maxPassage  = 1500
)

func clip(s string, limit int) string {
	for i := range s {
		limit--
		if limit < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

func oneLine(s string, limit int) string {
	return clip(strings.Join(strings.Fields(term.Safe(s)), " "), limit)
}

var markdownMarks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)!?\[([^\[\]\n]*)\]\((?:[^()\s]|\([^()\s]*\))*\)|\*\*|^#{1,6} |^\|[-:| ]+\|\n|</?strong>`)
})

// readable takes the Markdown marks out of a passage, or a part of the answer.
func readable(s string) string {
	if strings.ContainsAny(s, "[*#|<") { // Every mark has one of these, and the search is slow.
		s = markdownMarks().ReplaceAllString(s, "$1")
	}
	lines := strings.Split(strings.TrimSpace(term.Safe(html.UnescapeString(s))), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "|") || strings.Contains(line, " | ") {
			lines[i] = strings.ReplaceAll(strings.Trim(line, "| "), " | ", " · ")
		}
	}
	return strings.Join(lines, "\n")
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// trimLines returns text that is safe to show, with its line breaks.
func trimLines(s string) string { return strings.TrimSpace(term.Safe(s)) }

// lettersOf returns the letters and digits of a text, which its markup leaves alone.
func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, s)
}

// webURL returns an http or https address in a form that is safe inside a
// Markdown link or an attribute, and "" for anything else.
func webURL(raw string) string {
	var out strings.Builder
	for _, r := range strings.TrimSpace(raw) {
		if strings.ContainsRune("\"'<>()[]\\`|", r) || unicode.IsSpace(r) || !unicode.IsPrint(r) {
			out.WriteString(strings.ReplaceAll(url.QueryEscape(string(r)), "+", "%20"))
		} else {
			out.WriteRune(r)
		}
	}
	if links.Canonical(out.String()) == "" {
		return ""
	}
	return out.String()
}
