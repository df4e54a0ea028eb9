// Package calc is the calculate tool: arithmetic on exact fractions and on dates,
// written as in Python. A result that is rounded or approximate says so.
package calc

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// The limits of one expression.
const (
	maxInput = 100_000 // bytes
	maxDepth = 100
	maxBits  = 33_220 // of a numerator or denominator: 10,000 digits
	// maxWork bounds time and memory. Its unit is one step on small numbers.
	maxWork = 400_000

	// What is not rational is worked out to firstDigits, then to twice as many,
	// until two results agree.
	firstDigits = 50
	lastDigits  = 200
)

var (
	errTooLarge = errors.New("a number is too large or too small: the limit is 10,000 digits; work with its logarithm")
	errTooMuch  = errors.New("the expression takes too much work; split it up")
	errUnstable = errors.New("the result is undefined or too sensitive to rounding")
	errZero     = errors.New("division by zero")
)

type input struct {
	Expression string `json:"expression"`
}

// Tool returns the calculate tool.
func Tool() shirabe.Tool {
	return shirabe.NewTool("calculate",
		"Exact arithmetic in Python syntax, with lists, sum, mean, min, max, round (half up) and math functions. "+
			"Dates: 2024-03-01 - 2024-01-31, + days(n) or months(n), years_between, workdays.",
		func(_ context.Context, in input) (string, error) { return Evaluate(in.Expression) },
		shirabe.StartEarly())
}

// Evaluate returns what the tool answers for an expression: a number, a list or a
// date, followed by a remark in parentheses unless it is exact and unambiguous.
func Evaluate(expression string) (string, error) {
	if len(expression) > maxInput {
		return "", fmt.Errorf("the expression is over %d bytes; split it up", maxInput)
	}
	tokens, err := scan(expression)
	if err != nil {
		return "", err
	}
	doubtful, err := checkCommas(tokens)
	if err != nil {
		return "", err
	}
	m := &machine{digits: firstDigits}
	v, inexact, err := converge(m, tokens)
	if err != nil {
		return "", err
	}
	text, remark := format(v, inexact)
	if doubtful {
		m.remark("each comma was read as separating values, not thousands")
	}
	if date := dateReadAsNumbers(tokens); date != "" {
		m.remark(date + " was read as arithmetic; write a date as YYYY-MM-DD")
	}
	if remarks := strings.Trim(strings.Join(append([]string{remark}, m.remarks...), "; "), "; "); remarks != "" {
		text += " (" + remarks + ")"
	}
	return text, nil
}

// converge raises the precision until the digits to be shown stop changing, so
// that cancellation cannot pass noise off as a result.
func converge(m *machine, tokens []token) (v value, inexact bool, err error) {
	v, err = parse(m, tokens)
	if err != nil || !m.inexact {
		return v, false, err
	}
	for {
		rough := v
		m.digits *= 2
		v, err = parse(m, tokens)
		if err != nil {
			return v, true, err
		}
		stable := true
		for i, x := range v.numbers {
			was := rough.numbers[i]
			switch {
			case x.Sign() != 0 && negligible(new(big.Rat).Sub(x, was), x, shownDigits+5):
			case m.digits < lastDigits:
				stable = false
			case x.Sign() == 0 || negligible(x, was, firstDigits):
				// It shrinks as the precision grows, as sin(pi) does.
				v.numbers[i] = new(big.Rat)
			default:
				return v, true, errUnstable
			}
		}
		if stable {
			return v, true, nil
		}
	}
}

// negligible reports whether x is at least that many digits smaller than y.
func negligible(x, y *big.Rat, digits int) bool {
	scaled := new(big.Rat).Mul(x, fromInt(intPower(big.NewInt(10), int64(digits))))
	return scaled.Abs(scaled).Cmp(new(big.Rat).Abs(y)) <= 0
}
