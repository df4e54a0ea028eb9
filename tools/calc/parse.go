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
	kind    kind
	// keyword is the name that it was given as an argument, as in days=3.
	keyword string
}

// isNumeric reports whether arithmetic can take v as it is.
func (v value) isNumeric() bool { return v.kind == plainNumber || v.kind == dayCount }

func single(x *big.Rat, err error) (value, error) { return value{numbers: []*big.Rat{x}}, err }

var errList = errors.New("a list cannot be used here; pass it to sum, mean, min or max")

// A parser evaluates as it reads, with Python's precedence:
//
//	sum     = product {("+" | "-") product}
//	product = signed {("*" | "/" | "//" | "%") signed}
//	signed  = ("+" | "-") signed | operand {"." name} [("**" | "^") signed]
//	operand = number | date | name | name "(" items ")" | "(" items ")" | "[" items "]"
//	items   = [item {"," item} [","]]
//	item    = [name "="] sum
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
	if !left.isNumeric() || !right.isNumeric() {
		return p.operateOnDates(left, op, right)
	}
	result, err := single(p.operate(left.numbers[0], op, right.numbers[0]))
	if (op == "+" || op == "-") && (left.kind == dayCount || right.kind == dayCount) {
		result.kind = dayCount
	}
	return result, err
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
	for err == nil && strings.HasPrefix(p.tokens[0].text, ".") && p.tokens[0].number == nil {
		base, err = p.attribute(base, p.tokens[0].text[1:])
		p.tokens = p.tokens[1:]
	}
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
	case t.date != nil:
		p.tokens = p.tokens[1:]
		return *t.date, nil
	case t.isName():
		p.tokens = p.tokens[1:]
		return p.name(withoutModule(t.text))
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
	case len(items) == 1 && items[0].keyword == "":
		return items[0], nil
	}
	return listOf(items)
}

func (p *parser) items(closer string) (items []value, err error) {
	for {
		if _, ok := p.take(closer); ok {
			return items, nil
		}
		var keyword string
		if p.tokens[0].isName() && p.tokens[1].text == "=" {
			keyword, p.tokens = p.tokens[0].text, p.tokens[2:]
		}
		item, err := p.sum()
		if err != nil {
			return nil, err
		}
		item.keyword = keyword
		items = append(items, item)
		if _, ok := p.take(","); !ok && p.tokens[0].text != closer {
			return nil, p.unexpected(`an operator or "` + closer + `"`)
		}
	}
}

func listOf(items []value) (value, error) {
	v := value{list: true}
	for _, item := range items {
		switch {
		case item.list:
			return v, errList
		case item.keyword != "":
			return v, fmt.Errorf("unexpected %.40s=; give the values in order, without names", item.keyword)
		case !item.isNumeric():
			return v, errors.New("a date or a period of months cannot be used here; work out one date at a time")
		}
		v.numbers = append(v.numbers, item.numbers[0])
	}
	return v, nil
}

// withoutModule returns a name without what Python would have before it.
func withoutModule(name string) string {
	for _, module := range []string{"math.", "datetime.", "date."} {
		name = strings.TrimPrefix(name, module)
	}
	if name == "datetime" || name == "fromisoformat" {
		return "date"
	}
	return name
}

func (p *parser) name(name string) (value, error) {
	f, isMath := functions()[name]
	if !isMath && dateFunctions()[name] == nil {
		return value{}, fmt.Errorf("unknown name %.40q; there are no variables, only %s", name, names())
	}
	if isMath && f.most == 0 {
		return single(p.call(f, nil))
	}
	if _, ok := p.take("("); !ok {
		return value{}, p.unexpected(`"("`)
	}
	items, err := p.items(")")
	if err != nil {
		return value{}, err
	}
	result, err := p.callNamed(name, items)
	if err != nil {
		return value{}, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

func (p *parser) callNamed(name string, items []value) (value, error) {
	if f := dateFunctions()[name]; f != nil {
		return f(p, items)
	}
	if (name == "min" || name == "max") && len(items) > 0 && items[0].kind == calendarDate {
		return earliestOrLatest(name, items)
	}
	f := functions()[name]
	args, err := f.arguments(items)
	if err != nil {
		return value{}, err
	}
	return single(p.call(f, args))
}
