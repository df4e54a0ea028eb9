package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/extract/charset"
)

// tidyPDFText undoes what typesetting did to the words: hyphens at line ends,
// ligatures, vertical punctuation, and the Kangxi radicals that many Japanese
// fonts give in place of the kanji that look the same.
func tidyPDFText(text string) string {
	const lineEndHyphen = '\ufffe' // PDFium's mark, written in place of "-\n"
	text = charset.UnixLines(text)
	var b strings.Builder
	b.Grow(len(text))
	for i, c := range text {
		switch {
		case c == lineEndHyphen:
			if next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(c):]); !unicode.IsLower(next) {
				b.WriteByte('-')
			}
		case c >= 0x2e80 && c <= 0x2fdf, c >= 0xfb00 && c <= 0xfb06, c >= 0xfe10 && c <= 0xfe48:
			b.WriteString(norm.NFKC.String(string(c)))
		case c == '\n' || c == '\t' || !unicode.IsControl(c) && c != 0xffff:
			b.WriteRune(c)
		}
	}
	return unwrapCJK(strings.TrimSpace(b.String()))
}

// unwrapCJK joins lines of Japanese or Chinese, which break in the middle of
// words, and in vertical writing often after every character. Lines that look
// like headings, list items or table rows are left apart.
func unwrapCJK(text string) string {
	var b []byte
	var previous string
	for line := range strings.SplitSeq(text, "\n") {
		if len(b) > 0 && !isWrapped(previous, line) {
			b = append(b, '\n')
		}
		b, previous = append(b, line...), line
	}
	return string(b)
}

func isWrapped(line, next string) bool {
	last, _ := utf8.DecodeLastRuneInString(line)
	first, _ := utf8.DecodeRuneInString(next)
	if !isCJK(last) || !isCJK(first) || last == '。' || first == '・' || first == '　' {
		return false
	}
	const proseLine, fullLine = 15, 30
	n := utf8.RuneCountInString(line)
	return n >= fullLine && strings.Count(line, " ") < 3 || n >= proseLine && strings.ContainsAny(line, "、。，") ||
		isOneLetter(line) && isOneLetter(next)
}

func isOneLetter(line string) bool {
	return utf8.RuneCountInString(strings.TrimFunc(line, func(c rune) bool { return !unicode.IsLetter(c) })) <= 1
}

func isCJK(c rune) bool {
	return c >= 0x3000 && c <= 0x9fff || c >= 0xf900 && c <= 0xfaff || c >= 0xff00 && c <= 0xff9f
}
