package calc

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type token struct {
	text   string   // empty at the end of the input
	number *big.Rat // nil unless it is one
	date   *value   // likewise
	spaced bool     // white space comes before it
}

func (t token) isName() bool { return t.text != "" && isLetter(t.text[0]) }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

// narrow maps a character to its ASCII spelling. NFKC would not do: it turns 5²
// into 52.
func narrow(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		r += '!' - '！'
	case r == '×':
		return '*'
	case r == '÷':
		return '/'
	case r == '−':
		return '-'
	case unicode.IsSpace(r):
		return ' '
	}
	return unicode.ToLower(r)
}

// scan splits an expression into tokens, the last of which is empty.
func scan(expression string) ([]token, error) {
	rest := strings.ReplaceAll(strings.Map(narrow, expression), "π", " pi ")
	var tokens []token
	var literalBits int
	for {
		s := strings.TrimLeft(rest, " ")
		t := token{spaced: len(s) < len(rest)}
		if s == "" {
			return append(tokens, t), nil
		}
		date, dateLength, err := scanDate(s)
		if err != nil {
			return nil, err
		}
		n := 1
		switch {
		case dateLength > 0:
			t.date, n = &date, dateLength
		case s[0] == '.' && len(s) > 1 && isLetter(s[1]):
			n = 1 + nameLength(s[1:])
		case isDigit(s[0]) || s[0] == '.':
			n = numberLength(s)
			t.number, err = readNumber(s[:n])
			if err != nil {
				return nil, err
			}
			literalBits += size(t.number)
			if literalBits > 100*maxBits {
				return nil, errTooMuch
			}
		case isLetter(s[0]):
			n = nameLength(s)
		case strings.HasPrefix(s, "**") || strings.HasPrefix(s, "//"):
			n = 2
		case !strings.ContainsAny(s[:1], "+-*/%^()[],="):
			r, _ := utf8.DecodeRuneInString(s)
			return nil, fmt.Errorf("unexpected %q; use plain numbers, + - * / // %% ** and functions", r)
		}
		t.text, rest = s[:n], s[n:]
		tokens = append(tokens, t)
	}
}

func nameLength(s string) (n int) {
	for n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || s[n] == '_' || s[n] == '.') {
		n++
	}
	return n
}

func numberLength(s string) int {
	n := len(s) - len(strings.TrimLeft(s, "0123456789._"))
	if exponent, ok := strings.CutPrefix(s[n:], "e"); ok {
		if exponent != "" && (exponent[0] == '+' || exponent[0] == '-') {
			exponent = exponent[1:]
		}
		if exponent != "" && isDigit(exponent[0]) {
			return len(s) - len(strings.TrimLeft(exponent, "0123456789"))
		}
	}
	return n
}

func readNumber(text string) (*big.Rat, error) {
	if _, exponent, ok := strings.Cut(text, "e"); ok {
		// Checked first, since SetString would work out 1e999999.
		if e, err := strconv.Atoi(exponent); err != nil || e > maxBits/3 || e < -maxBits/3 {
			return nil, errTooLarge
		}
	}
	x, ok := new(big.Rat).SetString(strings.ReplaceAll(text, "_", ""))
	if !ok {
		return nil, fmt.Errorf("%.40q is not a number", text)
	}
	if size(x) > maxBits {
		return nil, errTooLarge
	}
	return x, nil
}

var errThousands = errors.New("a comma looks like a thousands separator; write 1000, not 1,000, and put a space after a comma between values")

// checkCommas looks for commas that may group thousands. One is refused unless
// it can well be part of a list written without spaces, such as [100,200], and
// then the reading is doubtful.
func checkCommas(tokens []token) (doubtful bool, err error) {
	var depth int
	var spaced bool
	for i, t := range tokens {
		switch t.text {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		case ",":
			next := tokens[i+1]
			spaced = spaced || next.spaced
			if i == 0 || t.spaced || next.spaced || !groupsThousands(tokens[i-1], next) {
				continue
			}
			doubtful = true
			if depth == 0 || next.text[0] == '0' {
				return false, errThousands
			}
		}
	}
	if doubtful && spaced {
		return false, errThousands
	}
	return doubtful, nil
}

func groupsThousands(before, after token) bool {
	return before.number != nil && after.number != nil && !strings.ContainsAny(before.text, ".e") && before.text != "0" &&
		len(after.text)-len(strings.TrimLeft(after.text, "0123456789")) == 3
}
