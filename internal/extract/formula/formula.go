// Package formula writes the parts of an equation on one line, as a calculator
// would take them, so that ½ does not read as 12 or x² as x2.
package formula

import (
	"strings"
	"unicode"
)

// Fraction returns "1/2" or "(a+b)/2". Spaces keep it apart from its neighbours,
// as in "3 1/2".
func Fraction(above, below string) string {
	return " " + group(above) + "/" + group(below) + " "
}

// Stack returns two terms that stand one above the other with no bar, as those
// of a binomial coefficient do.
func Stack(above, below string) string {
	return strings.TrimSpace(above) + "; " + strings.TrimSpace(below)
}

// Scripts returns a base with what is lowered and raised beside it: "x_i^2 ".
// Either may be empty.
func Scripts(base, lowered, raised string) string {
	text := strings.TrimSpace(base)
	if strings.ContainsAny(text, "/^") && !isBracketed(text) {
		text = "(" + text + ")"
	}
	if strings.TrimSpace(lowered) != "" {
		text += "_" + group(lowered)
	}
	if strings.TrimSpace(raised) != "" {
		text += "^" + group(raised)
	}
	return text + " "
}

// Root returns "√(x)", or "(x)^(1/3)" if it has a degree.
func Root(radicand, degree string) string {
	radicand = "(" + strings.TrimSpace(radicand) + ")"
	if strings.TrimSpace(degree) == "" {
		return "√" + radicand
	}
	return radicand + "^(1/" + group(degree) + ")"
}

// Matrix returns rows of terms as "a, b; c, d".
func Matrix(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, ", ")
	}
	return strings.Join(lines, "; ")
}

// Tidy returns a whole equation without the spaces that its parts did not need.
func Tidy(equation string) string {
	return needlessSpaces.Replace(strings.Join(strings.Fields(equation), " "))
}

var needlessSpaces = strings.NewReplacer("( ", "(", " )", ")", " ,", ",", " ;", ";", " +", "+", " =", "=", " −", "−", " -", "-", "= ", "=", "+ ", "+")

// group puts a term in brackets, unless it is one number, one letter or in brackets already.
func group(term string) string {
	term = strings.TrimSpace(term)
	isNumber := !strings.ContainsFunc(term, func(c rune) bool { return !unicode.IsDigit(c) && c != '.' })
	if isNumber || len([]rune(term)) == 1 || isBracketed(term) {
		return term
	}
	return "(" + term + ")"
}

// isBracketed reports whether one pair of brackets holds all of term.
func isBracketed(term string) bool {
	depth := 0
	for i, c := range term {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(term)-1
		}
	}
	return false
}
