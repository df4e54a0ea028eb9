package calc

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// A function takes from least to most numbers. A constant takes none, and a
// function that takes any number also takes them as one list.
type function struct {
	least, most int
	apply       func(*machine, []*big.Rat) *big.Rat
}

const unlimited = math.MaxInt

func constant(f func(*machine) *big.Rat) function {
	return function{0, 0, func(m *machine, _ []*big.Rat) *big.Rat { return f(m) }}
}

func unary(f func(*machine, *big.Rat) *big.Rat) function {
	return function{1, 1, func(m *machine, x []*big.Rat) *big.Rat { return f(m, x[0]) }}
}

func binary(f func(m *machine, x, y *big.Rat) *big.Rat) function {
	return function{2, 2, func(m *machine, x []*big.Rat) *big.Rat { return f(m, x[0], x[1]) }}
}

// optional joins two forms of a function.
func optional(short, long function) function {
	return function{short.least, long.most, func(m *machine, x []*big.Rat) *big.Rat {
		if len(x) == short.most {
			return short.apply(m, x)
		}
		return long.apply(m, x)
	}}
}

// with fixes the second argument of f.
func with(f func(m *machine, x, y *big.Rat) *big.Rat, y int64) function {
	return unary(func(m *machine, x *big.Rat) *big.Rat { return f(m, x, whole(y)) })
}

var functions = sync.OnceValue(func() map[string]function {
	type rat = *big.Rat
	factorial := unary(func(m *machine, n rat) rat { return m.perm(n, n) })
	abs := unary(func(_ *machine, x rat) rat { return absolute(x) })
	return map[string]function{
		"pi":  constant((*machine).pi),
		"tau": constant(func(m *machine) rat { return m.mul(whole(2), m.pi()) }),
		"e":   constant(func(m *machine) rat { return m.exp(whole(1)) }),

		"abs":   abs,
		"fabs":  abs,
		"round": optional(with((*machine).round, 0), binary((*machine).round)),
		"floor": unary((*machine).floor),
		"ceil":  unary((*machine).ceil),
		"trunc": unary((*machine).trunc),
		"int":   unary((*machine).trunc),

		"len":    {0, unlimited, func(_ *machine, x []rat) rat { return whole(int64(len(x))) }},
		"sum":    {0, unlimited, (*machine).sum},
		"fsum":   {0, unlimited, (*machine).sum},
		"prod":   {0, unlimited, func(m *machine, x []rat) rat { return fold(whole(1), x, m.mul) }},
		"min":    {1, unlimited, func(m *machine, x []rat) rat { return slices.MinFunc(x, m.compare) }},
		"max":    {1, unlimited, func(m *machine, x []rat) rat { return slices.MaxFunc(x, m.compare) }},
		"mean":   {1, unlimited, (*machine).mean},
		"median": {1, unlimited, (*machine).median},
		"stdev":  {2, unlimited, (*machine).stdev},
		"hypot":  {1, unlimited, func(m *machine, x []rat) rat { return m.sqrt(m.squares(x, whole(0))) }},

		"factorial": factorial,
		"perm":      optional(factorial, binary((*machine).perm)),
		"comb":      binary((*machine).comb),
		"gcd":       {1, unlimited, func(m *machine, x []rat) rat { return fold(whole(0), x, m.gcd) }},
		"lcm":       {1, unlimited, func(m *machine, x []rat) rat { return fold(whole(1), x, m.lcm) }},

		"pow":   binary((*machine).pow),
		"sqrt":  unary((*machine).sqrt),
		"cbrt":  unary((*machine).cbrt),
		"exp":   unary((*machine).exp),
		"ln":    unary((*machine).ln),
		"log":   optional(unary((*machine).ln), binary((*machine).log)),
		"log2":  with((*machine).log, 2),
		"log10": with((*machine).log, 10),

		"sin":     unary((*machine).sin),
		"cos":     unary((*machine).cos),
		"tan":     unary((*machine).tan),
		"asin":    unary((*machine).asin),
		"acos":    unary((*machine).acos),
		"atan":    unary((*machine).atan),
		"atan2":   binary((*machine).atan2),
		"sinh":    unary((*machine).sinh),
		"cosh":    unary((*machine).cosh),
		"tanh":    unary((*machine).tanh),
		"radians": unary(func(m *machine, x rat) rat { return m.div(m.mul(x, m.pi()), whole(180)) }),
		"degrees": unary(func(m *machine, x rat) rat { return m.div(m.mul(x, whole(180)), m.pi()) }),
	}
})

func names() string {
	return strings.Join(slices.Concat(slices.Sorted(maps.Keys(functions())), slices.Sorted(maps.Keys(dateFunctions()))), " ")
}

func (f function) arguments(items []value) ([]*big.Rat, error) {
	args, err := listOf(items)
	if f.most == unlimited && len(items) == 1 && items[0].list {
		args, err = items[0], nil
	}
	switch n := len(args.numbers); {
	case err != nil:
		return nil, err
	case n < f.least:
		return nil, fmt.Errorf("got %d values, needs %d", n, f.least)
	case n > f.most:
		return nil, fmt.Errorf("got %d values, takes at most %d", n, f.most)
	}
	return args.numbers, nil
}

func (m *machine) call(f function, args []*big.Rat) (*big.Rat, error) {
	x := f.apply(m, args)
	m.afford(cost(size(x)))
	return x, m.err
}

func fold(total *big.Rat, xs []*big.Rat, f func(x, y *big.Rat) *big.Rat) *big.Rat {
	for _, x := range xs {
		total = f(total, x)
	}
	return total
}

func (m *machine) compare(x, y *big.Rat) int {
	if !m.afford(cost(max(size(x), size(y)))) {
		return 0
	}
	return x.Cmp(y)
}

func (m *machine) sum(xs []*big.Rat) *big.Rat  { return fold(whole(0), xs, m.add) }
func (m *machine) mean(xs []*big.Rat) *big.Rat { return m.div(m.sum(xs), whole(int64(len(xs)))) }

func (m *machine) median(xs []*big.Rat) *big.Rat {
	sorted := slices.SortedFunc(slices.Values(xs), m.compare)
	return m.mean(sorted[(len(xs)-1)/2 : len(xs)/2+1])
}

// squares sums the squares of the distances from centre.
func (m *machine) squares(xs []*big.Rat, centre *big.Rat) *big.Rat {
	return fold(whole(0), xs, func(total, x *big.Rat) *big.Rat {
		d := m.sub(x, centre)
		return m.add(total, m.mul(d, d))
	})
}

// stdev is that of a sample.
func (m *machine) stdev(xs []*big.Rat) *big.Rat {
	return m.sqrt(m.div(m.squares(xs, m.mean(xs)), whole(int64(len(xs)-1))))
}

func (m *machine) perm(n, k *big.Rat) *big.Rat { return m.choose(n, k, true) }

func (m *machine) comb(n, k *big.Rat) *big.Rat {
	if rest := m.sub(n, k); rest.Sign() >= 0 && rest.Cmp(k) < 0 {
		k = rest
	}
	return m.choose(n, k, false)
}

// choose counts the ways to take k of n. The count grows at every step, so a
// huge k soon meets the limit on digits.
func (m *machine) choose(n, k *big.Rat, ordered bool) *big.Rat {
	left, steps := new(big.Int).Set(m.integer(n)), m.integer(k)
	switch {
	case left.Sign() < 0 || steps.Sign() < 0:
		return m.fail(errors.New("a count cannot be negative"))
	case steps.Cmp(left) > 0:
		return whole(0)
	}
	one, count := big.NewInt(1), big.NewInt(1)
	for i := big.NewInt(1); i.Cmp(steps) <= 0 && m.afford(1+count.BitLen()/1024); i.Add(i, one) {
		count.Mul(count, left)
		if !ordered {
			count.Quo(count, i)
		}
		left.Sub(left, one)
		if count.BitLen() > maxBits {
			return m.fail(errTooLarge)
		}
	}
	return fromInt(count)
}

func (m *machine) gcd(x, y *big.Rat) *big.Rat {
	if !m.afford(cost(size(x) + size(y))) {
		return whole(1)
	}
	return fromInt(new(big.Int).GCD(nil, nil, m.integer(x), m.integer(y)))
}

func (m *machine) lcm(x, y *big.Rat) *big.Rat {
	divisor := m.gcd(x, y)
	if divisor.Sign() == 0 {
		return divisor
	}
	return absolute(m.mul(m.div(x, divisor), y))
}
