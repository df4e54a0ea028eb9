package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A formula follows the scales of an expression's operands through to its result:
// a sum of millions is in millions, and a ratio of them is a plain number. It does
// no arithmetic.
type formula struct {
	tokens []string
	at     int
	// trace returns the scales at which the sources have a number, and false if none does.
	trace func(n quantity.Number, isFactor bool) (scales, bool)

	// isTraced is set once an operand is found, and hasUnknown once one is not.
	isTraced, hasUnknown bool
	// isRescaled is set if it multiplies or divides by a power of ten.
	isRescaled bool
}

// scales are the powers of ten by which a value may be multiplied to give what it
// stands for. A constant in a sum has none, since it takes those of the other terms.
type scales []int

var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d|[a-z_][a-z_\d.]*|(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d+)?|\*\*|//|\S`)
})

func (f *formula) read(expression string) scales {
	f.tokens = token().FindAllString(strings.ToLower(expression), -1)
	var all scales
	for f.at < len(f.tokens) {
		all = all.or(f.sum(0))
		f.at++
	}
	return all.orPlain()
}

func (f *formula) peek(offset int) string {
	if i := f.at + offset; i >= 0 && i < len(f.tokens) {
		return f.tokens[i]
	}
	return ""
}

func (f *formula) take(options ...string) bool {
	ok := slices.Contains(options, f.peek(0))
	if ok {
		f.at++
	}
	return ok
}

func (f *formula) sum(depth int) scales {
	total := f.product(depth)
	for f.take("+", "-") {
		total = total.meeting(f.product(depth))
	}
	return total
}

func (f *formula) product(depth int) scales {
	total := f.power(depth)
	for {
		switch {
		case f.take("*"):
			total = total.times(f.power(depth), 1)
		case f.take("/", "//"):
			total = total.times(f.power(depth), -1)
		default:
			return total
		}
	}
}

func (f *formula) power(depth int) scales {
	base := f.operand(depth)
	for f.take("**", "^") {
		f.operand(depth)
		base = scales{0}
	}
	return base
}

// keepingScale lists the functions whose result is in the scale of their arguments.
var keepingScale = []string{"sum", "mean", "median", "min", "max", "round", "abs", "floor", "ceil", "stdev"}

func (f *formula) operand(depth int) scales {
	const deepest = 200
	for f.take("-", "+") {
	}
	text := f.peek(0)
	switch {
	case text == "" || depth > deepest || text == ")" || text == "]" || text == ",":
		return nil
	case f.take("(", "["):
		return f.list(depth + 1)
	case isDigit(rune(text[len(text)-1])) && (isDigit(rune(text[0])) || text[0] == '.'):
		defer f.take(text)
		return f.number(text)
	}
	f.at++
	if !f.take("(") {
		return nil
	}
	arguments := f.list(depth + 1)
	if slices.Contains(keepingScale, text) {
		return arguments
	}
	return scales{0}
}

func (f *formula) list(depth int) scales {
	var all scales
	for f.peek(0) != "" && !f.take(")", "]") {
		start := f.at
		all = all.meeting(f.sum(depth))
		if !f.take(",") && f.at == start {
			f.at++
		}
	}
	return all
}

func (f *formula) number(text string) scales {
	numbers := quantity.Find(strings.ReplaceAll(text, "_", ""))
	if len(numbers) == 0 {
		return nil
	}
	n := numbers[0]
	before, after := f.peek(-1), f.peek(1)
	isFactor := slices.Contains([]string{"*", "/", "//"}, before) || slices.Contains([]string{"*", "/", "**", "^"}, after) ||
		before == "(" && f.peek(-2) == "pow"
	if zeros, ok := powerOfTen(n); ok && isFactor {
		f.isRescaled = f.isRescaled || zeros != 0
		return scales{-zeros}
	}
	isDigitCount := before == "," && after == ")" && n.Value < 10 && slices.ContainsFunc(f.tokens[:f.at], func(t string) bool { return t == "round" || t == "pow" })
	if n.Value == 0 || isDigitCount || before == "**" || before == "^" {
		return nil
	}
	isConstant := isFactor && (n.Value == 2 || quantity.IsConversion(n)) || before == "/" && n.Value < 10 && n.Step == 1
	found, ok := f.trace(n, isFactor)
	switch {
	case ok && isConstant:
		f.isTraced = true
		return found.or(scales{0})
	case ok && n.Value != 1:
		f.isTraced = true
		return found
	case isConstant:
		return scales{0}
	case n.Value != 1 && n.Value != 100 && n.Value != 32 && n.Value != 273.15: // the whole of a share, and the zeros of temperature
		f.hasUnknown = true
	}
	return nil
}

func powerOfTen(n quantity.Number) (int, bool) {
	for zeros := -12; zeros <= 12; zeros++ {
		if n.Exactly().Holds(quantity.Shift(1, zeros)) {
			return zeros, true
		}
	}
	return 0, false
}

func (s scales) orPlain() scales {
	if len(s) == 0 {
		return scales{0}
	}
	return s
}

func (s scales) or(other scales) scales {
	all := slices.Concat(s, other)
	slices.Sort(all)
	return slices.Compact(all)
}

// meeting returns the scales that two terms of a sum share or, if none, those of either.
func (s scales) meeting(other scales) scales {
	shared := slices.DeleteFunc(slices.Clone(s), func(scale int) bool { return !slices.Contains(other, scale) })
	if len(shared) > 0 {
		return shared
	}
	return s.or(other)
}

// times returns the scales of a product, or with a power of -1 of a quotient. Two
// figures that can be of one scale are taken to be so.
func (s scales) times(other scales, power int) scales {
	const largest = 30
	if power < 0 && len(s) > 1 && slices.Equal(s, other) {
		return scales{0}
	}
	var all scales
	for _, a := range s.orPlain() {
		for _, b := range other.orPlain() {
			all = append(all, max(-largest, min(largest, a+power*b)))
		}
	}
	return all.or(nil)
}
