package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// closers returns the marks that end a quotation which r begins.
func closers(r rune) string {
	switch r {
	case '"', '＂':
		return `"”＂`
	case '“', '„':
		return "”“"
	case '\'', '‘':
		return `'’`
	case '「', '｢':
		return "」｣"
	case '『':
		return "』"
	case '«':
		return "»"
	case '〝':
		return "〟〞"
	}
	return ""
}

// quotations returns the range within its marks of each outermost quotation.
func quotations(text string) (found [][2]int) {
	unclosed := map[rune]bool{} // spares a second search to the end of the text
	for i := 0; i < len(text); {
		open, size := utf8.DecodeRuneInString(text[i:])
		last, _ := utf8.DecodeLastRuneInString(text[:i])
		i += size
		// After a letter or a digit, a straight mark is an apostrophe or inches.
		if closers(open) == "" || unclosed[open] || open < utf8.RuneSelf && spaced(last) || open == '\'' && i < len(text) && isDigit(rune(text[i])) {
			continue
		}
		end := closing(text[i:], open)
		unclosed[open] = end < 0
		if end >= 0 {
			found = append(found, [2]int{i, i + end})
			_, size = utf8.DecodeRuneInString(text[i+end:])
			i += end + size
		}
	}
	return found
}

// closing returns the place of the mark that ends a quotation, or -1. One that
// may be a plural's apostrophe, as in "the members' view", ends it only if no
// plain one follows before the next quotation.
func closing(text string, open rune) int {
	depth, possessive := 0, -1
	for i, r := range text {
		last, _ := utf8.DecodeLastRuneInString(text[:i])
		next, _ := utf8.DecodeRuneInString(text[min(len(text), i+utf8.RuneLen(r)):])
		apostrophe := r == '\'' || r == '’'
		switch {
		case possessive >= 0 && (r == '‘' || r == '\'' && !spaced(last) && spaced(next)):
			return possessive
		case r == open && r >= utf8.RuneSelf && r != '＂':
			depth++
		case !strings.ContainsRune(closers(open), r), apostrophe && spaced(next):
		case depth == 0 && apostrophe && last == 's' && next == ' ':
			if possessive < 0 {
				possessive = i
			}
		case depth == 0:
			return i
		default:
			depth--
		}
	}
	return possessive
}

var (
	attribution = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|\n|[.。"”」] ?)\s*((?:[—―–]|--|[(（]?(?:Source|出典|出所)[:：]).*)$`)
	})
	speech = sync.OnceValue(func() cues {
		return newCues(`\b(?:said|says|wrote|writes|stated|states)[,:]? ?.`, `.と(?:述べ|語|話|記|書|説明|発表|明記|あ[るり])`)
	})
)

// isTerm reports whether quoted text is too short to be more than a name or a
// word held at arm's length: under three words, or nine Japanese characters.
func isTerm(text string) bool {
	weight, inWord := 0, false
	for _, r := range text {
		if spaced(r) && !inWord {
			weight += 3
		} else if !spaced(r) && unicode.IsLetter(r) {
			weight++
		}
		inWord = spaced(r) || inWord && !unicode.IsSpace(r) && r < utf8.RuneSelf
	}
	return weight < 9
}

func (e *examiner) checkQuotations(b *block) {
	ranges, marked := quotations(b.prose), true
	if b.quoted {
		end := len(b.prose)
		if m := attribution().FindStringSubmatchIndex(b.prose); m != nil {
			end = m[2]
		}
		// Where it opens with a quotation mark, the marks say what is quoted.
		if len(ranges) == 0 || fold(b.text[:ranges[0][0]]) != "" {
			ranges, marked = [][2]int{{0, end}}, false
		}
	}
	for _, r := range ranges {
		c := shirabe.Check{Kind: shirabe.CheckQuote, Text: strings.TrimSpace(b.text[r[0]:r[1]])}
		if fold(c.Text) == "" {
			continue
		}
		var opener, closer int
		if marked {
			_, opener = utf8.DecodeLastRuneInString(b.text[:r[0]])
			_, closer = utf8.DecodeRuneInString(b.text[r[1]:])
		}
		c.Start, c.End = b.span(r[0]-opener, r[1]+closer)
		c.Status, c.Source, c.Why = e.findQuotation(c.Text, e.citing(b.span(b.widen(r[0], r[1]))))
		term := !b.quoted && isTerm(c.Text) && !speech().match(b.around(r[0], r[1]))
		if c.Status == shirabe.Found || !term && !e.names(c.Text) {
			e.checks = append(e.checks, c)
		}
	}
}

func (e *examiner) findQuotation(text string, cited []*citation) (status shirabe.CheckStatus, source, why string) {
	phrases := []phrase{verbatim(text, true), abridged(text, true)}
	for _, c := range cited {
		if c.document != nil && (e.library.onPage(c.document, c.Page, phrases...) || e.library.onPage(c.document, 0, phrases...)) {
			return shirabe.Found, c.Location, ""
		}
	}
	for _, c := range cited {
		if c.document != nil && c.document.blind != "" {
			return shirabe.Unchecked, c.Location, c.document.blind
		}
	}
	r, found := e.library.locate(phrases...)
	switch {
	case found && (len(cited) == 0 || slices.ContainsFunc(cited, func(c *citation) bool { return c.Location == r.location })):
		return shirabe.Found, r.location, ""
	case found:
		return shirabe.NotFound, cited[0].Location, WhyOtherSource
	case len(cited) > 0:
		return shirabe.NotFound, cited[0].Location, WhyNotInSource
	case e.partlyBlind:
		return shirabe.Unchecked, "", WhyUncited
	}
	return shirabe.NotFound, "", WhyNotInSource
}

// names reports whether quoted text is the user's own words, a source's title
// or a search that was made, none of which is put in a source's mouth.
func (e *examiner) names(text string) bool {
	known := e.ownWords()
	return known.find(verbatim(text, true), 0, len(known.text)) >= 0
}

func (e *examiner) gatherOwnWords() *folded {
	known := new(folded)
	add := func(text string) {
		known.add(text)
		known.put(0, false)
	}
	add(e.asked)
	for location, d := range e.library.documents {
		add(location + "\n" + d.title)
	}
	// An answer that found nothing says what it searched for. In any other, a query
	// could be the very words that it misquotes.
	if len(e.library.documents) == 0 {
		for run := range runs.Tree(e.res) {
			for _, call := range run.ToolCalls {
				add(gjson.GetBytes(call.Input, "query").Str)
			}
		}
	}
	return known
}
