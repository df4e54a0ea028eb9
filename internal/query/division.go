package query

import (
	"slices"
	"strings"
)

// withFractions returns the SQL with divisions that keep their fraction. SQLite drops
// it from the quotient of two integers, so that a share of one in two would be 0.
func (s statement) withFractions() string {
	var sql strings.Builder
	copied := 0
	for i, token := range s.tokens {
		if token != "/" || wantsWholeQuotient(operandEnding(s.tokens[:i])) {
			continue
		}
		// Multiplying binds as dividing does, so the order of the other steps is kept.
		sql.WriteString(s.sql[copied:s.offsets[i]])
		sql.WriteString(" * 1.0 ")
		copied = s.offsets[i]
	}
	sql.WriteString(s.sql[copied:])
	return sql.String()
}

// operandEnding returns the call or the brackets that tokens end with, if they do.
func operandEnding(tokens []string) []string {
	depth := 0
	for i, token := range slices.Backward(tokens) {
		switch token {
		case ")":
			depth++
		case "(":
			depth--
		}
		if depth == 0 {
			return tokens[max(0, i-1):]
		}
	}
	return nil
}

// wantsWholeQuotient reports whether a dividend is cast to an integer or cut from a
// date. That is how SQLite's users write a quarter, as in (strftime('%m', day) + 2) / 3.
func wantsWholeQuotient(dividend []string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(dividend, func(token string) bool { return slices.Contains(words, strings.ToLower(token)) })
	}
	isWhole := has("cast") && has("integer", "int") || has("strftime", "substr")
	return isWhole && !has("count")
}
