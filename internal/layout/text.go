package layout

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// isWide reports whether c is of Japanese or Chinese, which put no space between words.
func isWide(c rune) bool {
	return c >= 0x2e80 && (c <= 0x9fff || c >= 0xf900 && c <= 0xfaff || c >= 0xfe10 && c <= 0xfe4f ||
		c >= 0xff00 && c <= 0xffef || c >= 0x20000 && c <= 0x3ffff)
}

// isRightToLeft reports whether c is a letter of Hebrew, Arabic or their like.
func isRightToLeft(c rune) bool {
	return c >= 0x590 && (c <= 0x8ff || c >= 0xfb1d && c <= 0xfdff || c >= 0xfe70 && c <= 0xfefc) && !unicode.IsDigit(c)
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func firstRune(s string) rune {
	c, _ := utf8.DecodeRuneInString(s)
	return c
}

func lastRune(s string) rune {
	c, _ := utf8.DecodeLastRuneInString(s)
	return c
}

func startsLower(s string) bool { return unicode.IsLower(firstRune(s)) }

// endsSentence looks past closing quotes and brackets.
func endsSentence(s string) bool {
	return strings.ContainsRune(".:!?。：！？．", lastRune(strings.TrimRight(s, `"')”’」』） `)))
}

// breaksOff reports whether text could not end with this word.
func breaksOff(word string) bool {
	switch word {
	case "AND", "OR", "OF", "THE", "TO", "FOR", "FROM", "BY", "WITH":
		return true
	case "and", "or", "of", "the", "to", "for", "in", "on", "from", "by", "with", "at", "a", "an", "&":
		return true
	}
	return strings.ContainsRune(",-/、", lastRune(word)) && len(word) > 1
}

// isBracketed reports whether all of a text is one remark in brackets.
func isBracketed(s string) bool {
	end := strings.IndexAny(s, ")）")
	return strings.ContainsRune("(（", firstRune(s)) && end >= 0 && utf8.RuneCountInString(s[end:]) == 1
}

func isCurrency(s string) bool {
	sign, size := utf8.DecodeLastRuneInString(s)
	prefix := s[:len(s)-size]
	return unicode.Is(unicode.Sc, sign) && len(prefix) <= 2 && strings.Trim(prefix, "(ACHKNRSTUZ") == ""
}

func isBullet(s string) bool {
	c, size := utf8.DecodeRuneInString(s)
	return size == len(s) && strings.ContainsRune("•◦▪▫■□●○◆◇♦❖➢➤►▶▸‣⁃·∙・✓✔-–—*o§\ufffd", c)
}

var enumerator = sync.OnceValue(func() *regexp.Regexp {
	const count = `(?:[0-9０-９]{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}|[ア-ン]|[一二三四五六七八九十]{1,3})`
	return regexp.MustCompile(`^(?:[(（\[]` + count + `[)）\]]|` + count + `[.)）．]|\d{1,2}(?:\.\d{1,2})+\.?|[①-⑳]|[※＊*†‡]+[0-9０-９]*|第.{1,6}[条章節項款号])$`)
})

// isMarker reports whether s could begin an item of a list or a footnote.
func isMarker(s string) bool {
	if isBullet(s) {
		return true
	}
	isPlainWord := len(s) > 1 && s[len(s)-1] >= 'A' && s[len(s)-1] <= 'z' && s[len(s)-1] != ']'
	return len(s) <= 24 && !isPlainWord && enumerator().MatchString(s)
}

// A content is what a piece of text is to a table.
type content uint8

const (
	wording content = iota
	period          // a year or a date, which may be a heading or a value
	amount          // a figure, or a sign that stands in for one
)

func classify(s string) content {
	switch s {
	case "-", "–", "—", "−", "－", "―", "--", "—%", "-%", "–%", "N/A", "n/a", "NA", "NM", "nm", "n.a.":
		return amount
	}
	if unit := strings.TrimLeft(s, "0123456789.,()"); unit != s && isUnit(unit) {
		return amount
	}
	var digits, slashes int
	for _, c := range s {
		switch {
		case unicode.IsDigit(c):
			digits++
		case c == '/':
			slashes++
		case c < utf8.RuneSelf && unicode.IsLetter(c):
			return wording
		case !strings.ContainsRune(",.()%+-−–—△▲*†‡<>≤≥±~，．（）％－円千百万億兆人件株", c) && !unicode.Is(unicode.Sc, c):
			return wording
		}
	}
	switch {
	case digits == 0 || strings.ContainsRune("-–—,", lastRune(s)):
		return wording
	case slashes == 2 || isYear(s):
		return period
	}
	return amount
}

// isYear also accepts a range of years, and a year with the sign of a note.
func isYear(s string) bool {
	if len(s) < 4 || !strings.HasPrefix(s, "19") && !strings.HasPrefix(s, "20") || strings.Trim(s[:4], "0123456789") != "" {
		return false
	}
	return len(s) == 4 || strings.ContainsRune("-–—/*†(", firstRune(s[4:]))
}
