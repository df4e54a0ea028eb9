package calc

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// A value is one number, or a list of them. Numbers are never changed in place.
type value struct {
	numbers []*big.Rat
	list    bool
}

func single(x *big.Rat, err error) (value, error) { return value{numbers: []*big.Rat{x}}, err }

var errList = errors.New("a list cannot be used here; pass it to sum, mean, min or max")

// A parser evaluates as it reads, with Python's precedence:
//
//	sum     = product {("+" | "-") product}
//	product = signed {("*" | "/" | "//" | "%") signed}
//	signed  = ("+" | "-") signed | operand [("**" | "^") signed]
//	operand = number | name | name "(" items ")" | "(" items ")" | "[" items "]"
//	items   = [sum {"," sum} [","]]
type parser struct {
	*machine
	tokens []token
	depth  int
}

func parse(m *machine, tokens []token) (value, error) {
	p := &parser{machine: m, tokens: tokens}
	v, err := p.sum()
	if err == nil && p.tokens[0].text != "" {
		err = p.unexpected("an operator")
	}
	return v, err
}

// take consumes the next token if it is one of those given.
func (p *parser) take(texts ...string) (string, bool) {
	text := p.tokens[0].text
	if !slices.Contains(texts, text) {
		return "", false
	}
	p.tokens = p.tokens[1:]
	return text, true
}

func (p *parser) unexpected(want string) error {
	if text := p.tokens[0].text; text != "" {
		return fmt.Errorf("expected %s before %.40q", want, text)
	}
	return fmt.Errorf("expected %s at the end", want)
}

func (p *parser) sum() (value, error)     { return p.chain(p.product, "+", "-") }
func (p *parser) product() (value, error) { return p.chain(p.signed, "*", "/", "//", "%") }

func (p *parser) chain(operand func() (value, error), operators ...string) (value, error) {
	left, err := operand()
	for err == nil {
		if p.atPercent() {
			return left, errors.New("% is the remainder, as in 7 % 3; for 15% write 0.15")
		}
		op, ok := p.take(operators...)
		if !ok {
			break
		}
		left, err = p.apply(left, op, operand)
	}
	return left, err
}

// atPercent reports whether the next token is a % meant as a percentage.
// Otherwise 200 * 15% + 3 would be taken for a remainder.
func (p *parser) atPercent() bool {
	if p.tokens[0].text != "%" {
		return false
	}
	next := p.tokens[1]
	if next.text == "-" {
		return !p.tokens[0].spaced || next.spaced && p.tokens[2].spaced
	}
	return next.number == nil && !next.isName() && next.text != "("
}

func (p *parser) apply(left value, op string, operand func() (value, error)) (value, error) {
	right, err := operand()
	if err != nil {
		return right, err
	}
	if left.list || right.list {
		return right, errList
	}
	return single(p.operate(left.numbers[0], op, right.numbers[0]))
}

func (p *parser) signed() (value, error) {
	p.depth++
	if p.depth > maxDepth {
		return value{}, fmt.Errorf("the expression is nested more than %d deep; split it up", maxDepth)
	}
	defer func() { p.depth-- }()
	if sign, ok := p.take("+", "-"); ok {
		return p.apply(value{numbers: []*big.Rat{new(big.Rat)}}, sign, p.signed)
	}
	base, err := p.operand()
	if err != nil {
		return base, err
	}
	if _, ok := p.take("**", "^"); ok {
		return p.apply(base, "**", p.signed)
	}
	return base, nil
}

func (p *parser) operand() (value, error) {
	switch t := p.tokens[0]; {
	case t.number != nil:
		p.tokens = p.tokens[1:]
		return single(t.number, nil)
	case t.isName():
		p.tokens = p.tokens[1:]
		return p.name(strings.TrimPrefix(t.text, "math."))
	}
	if _, ok := p.take("["); ok {
		items, err := p.items("]")
		if err != nil {
			return value{}, err
		}
		return listOf(items)
	}
	if _, ok := p.take("("); !ok {
		return value{}, p.unexpected("a number")
	}
	items, err := p.items(")")
	switch {
	case err != nil:
		return value{}, err
	case len(items) == 1:
		return items[0], nil
	}
	return listOf(items)
}

func (p *parser) items(closer string) (items []value, err error) {
	for {
		if _, ok := p.take(closer); ok {
			return items, nil
		}
		item, err := p.sum()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if _, ok := p.take(","); !ok && p.tokens[0].text != closer {
			return nil, p.unexpected(`an operator or "` + closer + `"`)
		}
	}
}

func listOf(items []value) (value, error) {
	v := value{list: true}
	for _, item := range items {
		if item.list {
			return v, errList
		}
		v.numbers = append(v.numbers, item.numbers[0])
	}
	return v, nil
}

func (p *parser) name(name string) (value, error) {
	f, ok := functions()[name]
	if !ok {
		return value{}, fmt.Errorf("unknown name %.40q; there are no variables, only %s", name, names())
	}
	if f.most == 0 {
		return single(p.call(f, nil))
	}
	if _, ok := p.take("("); !ok {
		return value{}, p.unexpected(`"("`)
	}
	items, err := p.items(")")
	if err != nil {
		return value{}, err
	}
	args, err := f.arguments(items)
	if err != nil {
		return value{}, fmt.Errorf("%s: %w", name, err)
	}
	x, err := p.call(f, args)
	if err != nil {
		return value{}, fmt.Errorf("%s: %w", name, err)
	}
	return single(x, nil)
}
