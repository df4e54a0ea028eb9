package main

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type score struct{ precision, recall float64 }

func (s score) f1() float64 {
	if s.precision+s.recall == 0 {
		return 0
	}
	return 2 * s.precision * s.recall / (s.precision + s.recall)
}

func mean(scores []score) score {
	var m score
	for _, s := range scores {
		m.precision += s.precision / float64(len(scores))
		m.recall += s.recall / float64(len(scores))
	}
	return m
}

// compare scores got against truth as multisets of four-word shingles, or of
// character pairs when a fifth or more of the truth is CJK.
func compare(truth, got string) score {
	truth, got = norm.NFKC.String(truth), norm.NFKC.String(got)
	var cjk, all int
	for _, c := range withoutSpace(truth) {
		all++
		if isCJK(c) {
			cjk++
		}
	}
	byCharacter := 5*cjk >= all
	want, have := shingles(truth, byCharacter), shingles(got, byCharacter)
	unmatched := map[string]int{}
	for _, s := range want {
		unmatched[s]++
	}
	var common float64
	for _, s := range have {
		if unmatched[s] > 0 {
			unmatched[s]--
			common++
		}
	}
	if common == 0 {
		return score{}
	}
	return score{common / float64(len(have)), common / float64(len(want))}
}

func shingles(text string, byCharacter bool) []string {
	size := 4
	if byCharacter {
		size = 2
	}
	var spaced strings.Builder
	for _, c := range text {
		switch {
		case byCharacter && isCJK(c):
			spaced.WriteString(" " + string(c) + " ")
		case unicode.IsLetter(c) || unicode.IsNumber(c) || c == '_':
			spaced.WriteRune(c)
		default:
			spaced.WriteByte(' ')
		}
	}
	units := strings.Fields(spaced.String())
	size = min(size, len(units))
	var all []string
	for i := 0; size > 0 && i+size <= len(units); i++ {
		all = append(all, strings.Join(units[i:i+size], " "))
	}
	return all
}

func isCJK(c rune) bool {
	return c == '々' || c == 'ー' || c >= 'ぁ' && c <= 'ゖ' || c >= 'ァ' && c <= 'ヺ' ||
		c >= 0x3400 && c <= 0x9fff || c >= 0xac00 && c <= 0xd7a3 || c >= 0xf900 && c <= 0xfaff
}

func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }
