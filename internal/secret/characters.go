package secret

import (
	"strings"
	"unicode/utf8"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

func isUpperOrDigit(c byte) bool { return isUpper(c) || isDigit(c) }

func isHex(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' }

func isURLSafe(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' }

func isDotted(c byte) bool { return isURLSafe(c) || c == '.' }

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }

func isAnyBase64(c byte) bool { return isBase64(c) || isDotted(c) }

func isBeyondASCII(c byte) bool { return c >= utf8.RuneSelf }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isSpace(c byte) bool { return isBlank(c) || c == '\n' || c == '\r' }

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

// skip returns the first offset from i on whose byte is not in a class.
func skip(text string, i int, inClass func(byte) bool) int {
	for i < len(text) && inClass(text[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the bytes of a class that end at offset i.
func skipBack(text string, i int, inClass func(byte) bool) int {
	for i > 0 && inClass(text[i-1]) {
		i--
	}
	return i
}

func hasAny(text string, inClass func(byte) bool) bool {
	for i := range len(text) {
		if inClass(text[i]) {
			return true
		}
	}
	return false
}

// looksRandom tells generated text from words and identifiers: it has digits
// among its letters, or changes case more often than camel case does.
func looksRandom(text string) bool {
	if hasAny(text, isDigit) {
		return hasAny(text, isLetter)
	}
	changes := 0
	for i := 1; i < len(text); i++ {
		if isLower(text[i-1]) && isUpper(text[i]) {
			changes++
		}
	}
	return changes >= 4 && changes*5 >= len(text)
}

// isEscaped reports whether text[i] is the letter of \n, \r or \t in a string.
func isEscaped(text string, i int) bool {
	return i > 0 && text[i-1] == '\\' && strings.IndexByte("nrt", text[i]) >= 0
}
