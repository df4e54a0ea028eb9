package report

import (
	"regexp"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/term"
)

func codeSpan(code string, inCell bool) string {
	code = strings.ReplaceAll(term.Safe(code), "\n", " ")
	if inCell {
		code = strings.ReplaceAll(code, "|", `\|`)
	}
	fence := fenceFor(code, 1)
	// Some viewers would take a backtick for a part of a mail address.
	if len(fence) > 1 || code == "" || strings.Contains(code, "@") {
		code = " " + code + " "
	}
	return fence + code + fence
}

// fenceFor returns a run of backticks that is longer than any in code.
func fenceFor(code string, length int) string {
	run := 0
	for _, r := range code {
		run++
		if r != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}

// special matches what could begin markup within a line. An underscore inside a
// word and a lone < or & cannot, and are left readable.
var special = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("[\\\\*\\[\\]`|]|\\b_|_\\b|~~|<[ \\d]?|&#?\\w+;")
})

// specialStarts has each character that a match of [special] can start with.
const specialStarts = "\\*[]`|_~<&"

// address matches what a viewer such as GitHub's makes a link of: a URL, a name
// that starts with www., or a mail address.
var address = sync.OnceValue(func() *regexp.Regexp {
	const rest = `(?:[\w.~:/?#@!$&'*+,;=%-]*[\w/#=%-])?`
	return regexp.MustCompile(`(?i)(?:[a-z]+://|www\.|[\w.+-]*@[\w.-]*\.)` + rest)
})

// escape makes text safe within a line of Markdown. An address is written as code,
// since some viewers make a link of it whatever is escaped.
func escape(text string) string {
	text = term.Safe(text)
	if !mayHoldAddress(text) {
		return escapeMarkup(text)
	}
	var out strings.Builder
	done := 0
	for _, m := range address().FindAllStringIndex(text, -1) {
		between := escapeMarkup(text[done:m[0]])
		if between == "" && done > 0 || strings.HasSuffix(between, "`") {
			between += " "
		}
		out.WriteString(between + codeSpan(text[m[0]:m[1]], false))
		done = m[1]
	}
	return out.String() + escapeMarkup(text[done:])
}

// mayHoldAddress spares most text the slow search for [address].
func mayHoldAddress(text string) bool {
	return strings.Contains(text, "@") || strings.Contains(text, "://") || strings.Contains(strings.ToLower(text), "www.")
}

func escapeMarkup(text string) string {
	text = term.Safe(text)
	if !strings.ContainsAny(text, specialStarts) {
		return text
	}
	return special().ReplaceAllStringFunc(text, func(s string) string {
		switch {
		case s[0] == '<' && len(s) > 1:
			return s
		case s == "<": // not every viewer honours a backslash before it
			return "&lt;"
		}
		return `\` + s
	})
}

var blockMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\d*)([.)](?:\s|$)|[#>=~]|[-+](?:[\s:-]|$)|:-)`)
})

// escapeLineStart keeps a line of text from beginning a block.
func escapeLineStart(line string) string {
	return blockMarker().ReplaceAllString(strings.TrimLeft(line, " \t"), `$1\$2`)
}
