package check

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// An equation is arithmetic that a sentence writes out with no brackets, such as
// "1,749 / 34,229 = 5.1%". Each of its figures can be in a source while it is false.
type equation struct {
	operands []*figure
	// operators holds one of + - * / for each operand after the first.
	operators []string
	result    *figure
}

// These match all that stands between two figures. A Japanese counter can end the first.
var (
	operatorBetween = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\p{Han}?(?: ([-+−*/]) | ?([×÷＋]) ?)[$¥€£]?$`)
	})
	equalsBetween = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\p{Han}? ?[=＝≈≒] ?(?:about |approximately |roughly |約)?[$¥€£]?$`)
	})
	plainOperator = strings.NewReplacer("−", "-", "×", "*", "÷", "/", "＋", "+")
)

// checkEquations faults the result of each equation in s that does not hold. The result
// of one that does needs no source of its own.
func (s *sentence) checkEquations() {
	if !s.hasFormula {
		return
	}
	for i, result := range s.figures {
		q, ok := s.equationEndingAt(i)
		if !ok {
			continue
		}
		evidence := []shirabe.Evidence{{Formula: q.formula(), Text: plain(q.evaluate(q.values()))}}
		switch {
		case !q.holds():
			result.finding = finding{status: shirabe.NotFound, why: WhyOtherResult, evidence: evidence}
		case result.finding.why == WhyNotInPassage && q.provesShare():
			result.finding = finding{status: shirabe.Found, why: WhyCalculated, evidence: evidence}
		}
	}
}

// provesShare reports whether the result is the percentage that operands from the sources give.
func (q equation) provesShare() bool {
	isSourced := !slices.ContainsFunc(q.operands, func(f *figure) bool { return f.finding.status != shirabe.Found })
	return isSourced && q.result.Percent && q.result.window(q.result.Number).Holds(100*q.evaluate(q.values()))
}

// equationEndingAt reports false unless a figure is the result of an equation that
// can be read from end to end.
func (s *sentence) equationEndingAt(last int) (equation, bool) {
	before := func(i int) string {
		return s.text[min(s.figures[i-1].End, s.figures[i].Start):s.figures[i].Start]
	}
	if last == 0 || !equalsBetween().MatchString(before(last)) {
		return equation{}, false
	}
	q := equation{result: s.figures[last]}
	first := last - 1
	for ; first > 0; first-- {
		found := operatorBetween().FindStringSubmatch(before(first))
		if found == nil {
			break
		}
		q.operators = slices.Insert(q.operators, 0, plainOperator.Replace(found[1]+found[2]))
	}
	q.operands = s.figures[first:last]
	return q, len(q.operators) > 0 && q.isWhole() && q.isPlain()
}

// isWhole reports whether nothing on either side is more of the same formula.
func (q equation) isWhole() bool {
	signs := []string{"+", "-", "−", "*", "/", "×", "÷", "＋", "^", " x", " of"}
	before, _ := q.operands[0].around()
	_, after := q.result.around()
	before, after = strings.TrimRight(before, " $¥€£"), strings.TrimLeft(after, " ")
	return !hasSuffix(before, signs...) && !hasPrefix(after, signs...)
}

// isPlain reports whether the operands mean just what they say: none has a sign, is
// part of a date, or is at another scale than what it is added to.
func (q equation) isPlain() bool {
	adds := slices.Contains(q.operators, "+") || slices.Contains(q.operators, "-")
	first := q.operands[0]
	return !slices.ContainsFunc(q.operands, func(f *figure) bool {
		isUnlike := f.Scale != first.Scale || f.Percent != first.Percent || !slices.Equal(f.Unit, first.Unit) && f.Unit != nil && first.Unit != nil
		return f.Sign != quantity.Unsigned || f.isDate || f.Form != quantity.Digits || adds && isUnlike
	})
}

func (q equation) values() []float64 {
	var values []float64
	for _, f := range q.operands {
		values = append(values, f.Value)
	}
	return values
}

// evaluate multiplies and divides before it adds.
func (q equation) evaluate(values []float64) float64 {
	sum, term := 0.0, values[0]
	for i, operator := range q.operators {
		switch next := values[i+1]; operator {
		case "*":
			term *= next
		case "/":
			term /= next
		case "+":
			sum, term = sum+term, next
		case "-":
			sum, term = sum+term, -next
		}
	}
	return sum + term
}

// holds allows for operands that were rounded, and for a ratio that is given as the
// growth which it stands for. It compares only digits, since scales are checked apart.
func (q equation) holds() bool {
	value := q.evaluate(q.values())
	leeway := 0.0
	for i, f := range q.operands {
		nudged := q.values()
		nudged[i] += f.Step
		leeway += math.Abs(q.evaluate(nudged) - value)
	}
	if math.IsNaN(leeway) || math.IsInf(leeway, 0) {
		return true
	}
	said := q.result.window(q.result.Number)
	comesTo := func(value float64) bool {
		scale := 0
		if value > 0 && q.result.Value > 0 {
			scale = int(math.Round(math.Log10(q.result.Value / value)))
		}
		return quantity.Shift(value-leeway, scale) <= said.High && quantity.Shift(value+leeway, scale) >= said.Low
	}
	isRatio := slices.Equal(q.operators, []string{"/"})
	return comesTo(math.Abs(value)) || isRatio && comesTo(math.Abs(value-1))
}

func (q equation) formula() string {
	parts := []string{plain(q.operands[0].Value)}
	for i, operator := range q.operators {
		parts = append(parts, operator, plain(q.operands[i+1].Value))
	}
	return strings.Join(parts, " ")
}
