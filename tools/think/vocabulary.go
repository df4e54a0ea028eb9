package think

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// vocabulary is a list of folded words and phrases.
type vocabulary []string

func newVocabulary(words []string) (v vocabulary) {
	for _, w := range words {
		w = fold(w)
		if w != "" && !slices.Contains(v, w) {
			v = append(v, w)
		}
	}
	return v
}

// fold evens out width, case, apostrophes and spacing. It keeps line breaks,
// which no negation reaches across.
func fold(text string) string {
	lines := strings.Split(strings.ReplaceAll(strings.ToLower(norm.NFKC.String(text)), "’", "'"), "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// find returns the words that folded text affirms at least once.
func (v vocabulary) find(text string) (found []string) {
	for _, word := range v {
		if affirms(text, word) {
			found = append(found, word)
		}
	}
	return found
}

// reach is how many bytes on either side of a word can bear on it.
const reach = 64

func affirms(text, word string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		before, after := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
		if standsAlone(before, word, after) && !negated(before, after) {
			return true
		}
		from = end
	}
}

// standsAlone reports whether word is not merely part of another. Japanese has
// no spaces to tell by, and its compounds mostly keep the meaning of their
// parts, so the exceptions are named.
func standsAlone(before, word, after string) bool {
	if word == "リスク" && strings.HasSuffix(before, "アスタ") || word == "不正" && strings.HasPrefix(after, "確") {
		return false
	}
	return !joined(before, word) && !joined(word, after)
}

func joined(left, right string) bool {
	l, _ := utf8.DecodeLastRuneInString(left)
	r, _ := utf8.DecodeRuneInString(right)
	return inSpacedWord(l) && inSpacedWord(r)
}

func inSpacedWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') && r != 'ー' && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// negation holds the plain ways to deny a word, and the ways to take that
// denial back. Anything subtler counts as affirmed, which errs towards a hold.
type negation struct{ before, notBefore, after, notAfter *regexp.Regexp }

var negations = sync.OnceValue(func() negation {
	const (
		no     = `(\b(no|not|never|without|zero|nothing)|n't)`
		filler = `( (a|an|any|be|at|all|really|real|known|obvious|significant|serious|further|other|longer|(risk|signs?|evidence) of|\w+ n?or))* $`
	)
	return negation{
		before:    regexp.MustCompile(no + filler + `|(\bnon-|ノー|ゼロ)$`),
		notBefore: regexp.MustCompile(no + ` (without|zero|no)` + filler),
		after: regexp.MustCompile(`^(-free\b|: ?(none|なし|無し)($|[\n.。,、;])|` +
			`(性|点|な点|さ)?(は|が|も|では|じゃ|の)?(特に|全く|まったく|一切)?(ない|無い|なし|無し|なく|無く|なかった|ありません|ゼロ|しない|しません))`),
		notAfter: regexp.MustCompile(`^(とは|とも|と[言い](え|い切れ)(な|ませ|ず)|わけ|訳|[はも](ない|ありま)|なら[なず]|なりま|ではな|ではあり|じゃ|の?か([^ら]|$)|だろうか|でしょうか)`),
	}
})

func negated(before, after string) bool {
	n := negations()
	denial := n.after.FindString(after)
	deniedAfter := denial != "" && !n.notAfter.MatchString(after[len(denial):])
	deniedBefore := n.before.MatchString(before) && !n.notBefore.MatchString(before)
	return deniedBefore != deniedAfter // "not risk-free" affirms
}
