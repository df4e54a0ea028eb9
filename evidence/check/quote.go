package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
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
	ranges, isMarked := quotations(b.prose), true
	if b.quoted {
		end := len(b.prose)
		if m := attribution().FindStringSubmatchIndex(b.prose); m != nil {
			end = m[2]
		}
		// Where it opens with a quotation mark, the marks say what is quoted.
		if len(ranges) == 0 || fold(b.text[:ranges[0][0]]) != "" {
			ranges, isMarked = [][2]int{{0, end}}, false
		}
	}
	for _, r := range ranges {
		text := strings.TrimSpace(b.text[r[0]:r[1]])
		if fold(text) == "" {
			continue
		}
		from, to := b.widen(r[0], r[1])
		cited := e.citing(b.span(from, to))
		found := e.findQuotation(text, cited)
		if found.status != shirabe.Found {
			isSpeech := b.quoted || speech().match(around(b.prose, r[0], r[1]))
			maySearch := !isSpeech && (len(cited) == 0 || searching().MatchString(b.prose[from:to]))
			if !isSpeech && isTerm(text) || e.ownWords().names(text) || maySearch && e.ownWords().searchedFor(text) {
				continue
			}
		}
		var opener, closer int
		if isMarked {
			_, opener = utf8.DecodeLastRuneInString(b.text[:r[0]])
			_, closer = utf8.DecodeRuneInString(b.text[r[1]:])
		}
		start, end := b.span(r[0]-opener, r[1]+closer)
		e.add(shirabe.CheckQuote, text, start, end, found)
	}
}

func (e *examiner) findQuotation(text string, cited []*citation) finding {
	loose := abridged(text, true)
	exact := verbatim(text, true)
	exact.cutBefore, exact.cutAfter = loose.cutBefore, loose.cutAfter
	phrases := []phrase{exact.keepingNegations(), loose.keepingNegations()}
	for _, c := range cited {
		if c.document == nil {
			continue
		}
		for _, page := range []int{c.Page, 0} {
			if at, ok := e.library.onPage(c.document, page, phrases...); ok {
				return e.quoted(shirabe.Found, "", at, text)
			}
		}
	}
	for _, c := range cited {
		if c.document != nil && c.document.blind(c.Page) != "" {
			return finding{status: shirabe.Unchecked, source: c.Location, why: c.document.blind(c.Page)}
		}
	}
	if at, ok := e.library.locate(phrases...); ok {
		if len(cited) == 0 || slices.ContainsFunc(cited, func(c *citation) bool { return c.document == at.reading.document }) {
			return e.quoted(shirabe.Found, "", at, text)
		}
		elsewhere := e.quoted(shirabe.NotFound, WhyOtherSource, at, text)
		elsewhere.source = cited[0].Location
		return elsewhere
	}
	if at, ok := e.library.locate(loose); ok {
		return e.quoted(shirabe.NotFound, WhyNegation, at, text)
	}
	if p := e.findWithdrawn(loose); p != nil {
		return finding{status: shirabe.NotFound, source: p.reading.source.Location, why: WhyWithdrawn}
	}
	switch {
	case len(cited) > 0:
		return finding{status: shirabe.NotFound, source: cited[0].Location, why: WhyNotInSource}
	case e.library.isPartlyBlind():
		return finding{status: shirabe.Unchecked, why: WhyUncited}
	}
	return finding{status: shirabe.NotFound, why: WhyNotInSource}
}

var withoutWithdrawalMarks = strings.NewReplacer("~~", " ", "[hidden: ", " ")

// findWithdrawn returns the passage that has a phrase if its struck and hidden text counts.
func (e *examiner) findWithdrawn(quotation phrase) *passage {
	for _, p := range e.allPassages() {
		unmarked := withoutWithdrawalMarks.Replace(p.text)
		if unmarked == p.text {
			continue
		}
		var whole folded
		whole.add(unmarked)
		if start, _ := whole.find(quotation, 0, len(whole.text)); start >= 0 {
			return p
		}
	}
	return nil
}

// quoted returns a finding whose evidence is the sentence that has a quotation.
func (e *examiner) quoted(status shirabe.CheckStatus, why string, at hit, text string) finding {
	found := finding{status: status, why: why, source: at.reading.source.Location, passages: at.passages()}
	found.evidence = e.bestEvidence(text, found.passages, 1)
	for i, evidence := range found.evidence {
		if start := strings.Index(evidence.Text, text); start >= 0 && evidence.Table == nil {
			found.evidence[i].Start, found.evidence[i].End = start, start+len(text)
		}
	}
	return found
}
