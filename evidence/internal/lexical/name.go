package lexical

import (
	"strings"
	"unicode"
)

// The name of a file runs words together, as in "AcmeCorp_FY2024Q2". So a name is
// also indexed as its parts, and a query also asks for its words joined.

// NameParts returns name, followed by the parts of each word in it that has any:
// those that capitals and years set apart.
func NameParts(name string) string {
	parts := []string{name}
	for _, word := range asciiWords(name) {
		if pieces := splitWord(word); len(pieces) > 1 {
			parts = append(parts, pieces...)
		}
	}
	return strings.Join(parts, " ")
}

// nameForms returns the other ways in which a name may spell the words of a query.
func nameForms(query string) string {
	const mostWords, mostJoined = 40, 3
	words := asciiWords(query)
	words = words[:min(len(words), mostWords)]
	var forms []string
	for i, word := range words {
		forms = append(forms, splitWord(word)...)
		for end := i + 2; end <= min(i+mostJoined, len(words)); end++ {
			forms = append(forms, strings.Join(words[i:end], ""))
		}
	}
	return strings.Join(forms, " ")
}

func asciiWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// splitWord cuts an ASCII word before a capital that follows a small letter, and
// on each side of four digits or more.
func splitWord(word string) []string {
	const yearDigits = 4
	var pieces []string
	start := 0
	for i := 1; i < len(word); i++ {
		digitsBefore := i - len(strings.TrimRightFunc(word[:i], unicode.IsDigit))
		digitsAfter := len(word) - i - len(strings.TrimLeftFunc(word[i:], unicode.IsDigit))
		besideYear := min(digitsBefore, digitsAfter) == 0 && max(digitsBefore, digitsAfter) >= yearDigits
		if besideYear || unicode.IsLower(rune(word[i-1])) && unicode.IsUpper(rune(word[i])) {
			pieces = append(pieces, word[start:i])
			start = i
		}
		if i == maxWordBytes {
			break
		}
	}
	return append(pieces, word[start:])
}
