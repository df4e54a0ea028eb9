package document

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Style is what, in the way that text is set, changes what it says.
type Style uint8

// The styles, which can be combined.
const (
	// Struck text is written ~~30~~.
	Struck Style = 1 << iota
	// Raised text is written 10^6, or x^(n+1).
	Raised
	// Lowered text is written 101_2, or x_(i+1). H2O needs no mark.
	Lowered
	// Hidden text is written [hidden: 30].
	Hidden
)

// A Run is text in one style.
type Run struct {
	Text  string
	Style Style
}

// Join writes runs as one text, with the marks of their styles. Neighbours in
// the same style get one mark, since programs cut text into runs at will.
func Join(runs []Run) string {
	runs = mergeRuns(runs)
	var b strings.Builder
	for i, run := range runs {
		var after string
		if next := at(runs, i+1); next.Style&(Struck|Hidden) == 0 {
			after = next.Text
		}
		b.WriteString(Mark(run, b.String(), after))
	}
	return b.String()
}

func mergeRuns(runs []Run) []Run {
	var merged []Run
	for len(runs) > 0 {
		style := runs[0].Style
		var text strings.Builder
		for len(runs) > 0 && (runs[0].Style == style || runs[0].Text == "") {
			text.WriteString(runs[0].Text)
			runs = runs[1:]
		}
		merged = append(merged, Run{text.String(), style})
	}
	return merged
}

// Mark returns a run with the marks of its style, given the text on either side.
func Mark(run Run, before, after string) string {
	text := strings.TrimSpace(run.Text)
	if run.Style == 0 || text == "" {
		return run.Text
	}
	lead, trail, _ := strings.Cut(run.Text, text)
	last, _ := utf8.DecodeLastRuneInString(before)
	if lead != "" {
		last = ' '
	}
	next, _ := utf8.DecodeRuneInString(after)
	if trail != "" {
		next = ' '
	}
	switch {
	case run.Style&Raised != 0:
		text = raise(text, last, next)
	case run.Style&Lowered != 0:
		text = lower(text, last, next)
	}
	// A mark never spans lines, so that any line can be read by itself.
	if run.Style&Struck != 0 {
		text = "~~" + strings.ReplaceAll(OneLine(text), "~~", "") + "~~"
	}
	if run.Style&Hidden != 0 {
		text = "[hidden: " + roundBrackets.Replace(OneLine(text)) + "]"
	}
	return lead + text + trail
}

var roundBrackets = strings.NewReplacer("[", "(", "]", ")")

func raise(text string, last, next rune) string {
	switch strings.ToLower(text) {
	case "st", "nd", "rd", "th", "er", "re", "ème":
		if unicode.IsDigit(last) {
			return text
		}
	}
	// A dagger, a trade mark or a note's number in brackets stands apart as it is.
	isSign := strings.ContainsAny(text, "+-−")
	standsApart := strings.HasPrefix(InForce(text), "[") || isBracketed(text) && !runsOn(last)
	if standsApart || !isSign && !strings.ContainsFunc(text, runsOn) {
		return text
	}
	return "^" + group(text, next)
}

func lower(text string, last, next rune) string {
	isCount := strings.Trim(text, "0123456789") == ""
	inFormula := isCount && (unicode.IsLetter(last) || last == ')') && !unicode.IsDigit(next)
	if inFormula || isBracketed(text) && !runsOn(last) || !strings.ContainsFunc(text, runsOn) {
		return text
	}
	return "_" + group(text, next)
}

// group puts raised or lowered text in brackets, unless it is plain where it ends.
func group(text string, next rune) string {
	if isBracketed(text) {
		return text
	}
	unsigned := strings.TrimLeft(text, "+-−")
	isOneWord := !strings.ContainsFunc(unsigned, func(c rune) bool { return !isAlphanumeric(c) })
	if isOneWord && !runsOn(next) {
		return text
	}
	return "(" + text + ")"
}

func isBracketed(text string) bool {
	for _, pair := range [][2]string{{"(", ")"}, {"（", "）"}} {
		if strings.HasPrefix(text, pair[0]) && strings.Index(text, pair[1]) == len(text)-len(pair[1]) {
			return true
		}
	}
	return false
}

// runsOn reports whether c would read as part of a number or a word beside it.
func runsOn(c rune) bool { return unicode.IsDigit(c) || unicode.In(c, unicode.Latin, unicode.Greek) }

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// Link returns a label with the address that it leads to.
func Link(label, address string) string {
	return "[" + label + "](" + EscapeAddress(address) + ")"
}

// EscapeAddress escapes what would end a Markdown link early.
func EscapeAddress(address string) string { return addressEscapes.Replace(address) }

var addressEscapes = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "|", "%7C")

var (
	withdrawn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[hidden: [^\]\n]*\]|~~[^\s~](?:~?[^~\n])*~~`)
	})
	link = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\([^()\s]*[/.#:][^()\s]*\)`)
	})
)

// InForce returns text without what is struck or hidden, and without the
// addresses of its links: "45 days" for "~~30~~45 days".
func InForce(text string) string {
	if strings.Contains(text, "~~") || strings.Contains(text, "[hidden: ") {
		text = withdrawn().ReplaceAllString(text, "")
	}
	if strings.Contains(text, "](") {
		text = link().ReplaceAllString(text, "$1")
	}
	return text
}

// WhollyHidden returns what is behind the mark, if all of text is one hidden run.
func WhollyHidden(text string) (hidden string, ok bool) {
	hidden, ok = strings.CutPrefix(text, "[hidden: ")
	if !ok || strings.IndexByte(hidden, ']') != len(hidden)-1 || hidden == "" {
		return "", false
	}
	return hidden[:len(hidden)-1], true
}

// TickBox returns the mark of a tick box or a radio button.
func TickBox(ticked bool) string {
	if ticked {
		return "☑"
	}
	return "☐"
}
