package calc

import (
	"errors"
	"math/big"
	"slices"
)

// A machine does arithmetic within the limits, and notes whether any step was
// approximate. Its first error sticks, and steps after it do no work and give 1,
// so that a formula reads as one and is checked once.
type machine struct {
	digits  int // the precision of approximate steps
	inexact bool
	work    int
	err     error
	// remarks say how the calendar was read, where that could be done in two ways.
	remarks []string
}

func (m *machine) remark(text string) {
	if !slices.Contains(m.remarks, text) {
		m.remarks = append(m.remarks, text)
	}
}

func whole(n int64) *big.Rat       { return new(big.Rat).SetInt64(n) }
func fromInt(n *big.Int) *big.Rat  { return new(big.Rat).SetInt(n) }
func negative(x *big.Rat) *big.Rat { return new(big.Rat).Neg(x) }
func absolute(x *big.Rat) *big.Rat { return new(big.Rat).Abs(x) }

func size(x *big.Rat) int { return max(x.Num().BitLen(), x.Denom().BitLen()) }

// magnitude is log2 of |x|, give or take one.
func magnitude(x *big.Rat) int { return x.Num().BitLen() - x.Denom().BitLen() }

func intPower(x *big.Int, n int64) *big.Int { return new(big.Int).Exp(x, big.NewInt(n), nil) }

func (m *machine) fail(err error) *big.Rat {
	if m.err == nil {
		m.err = err
	}
	return whole(1)
}

// afford charges for a step, and reports whether it may be taken.
func (m *machine) afford(work int) bool {
	m.work += work
	if m.work > maxWork {
		m.fail(errTooMuch)
	}
	return m.err == nil
}

// cost is the work of a step on numbers of so many bits. Reducing a fraction is
// quadratic.
func cost(bits int) int { return 1 + bits/64 + bits/512*(bits/512) }

// fit returns x, rounded if it has too many digits to be kept whole.
func (m *machine) fit(x *big.Rat) *big.Rat {
	switch {
	case size(x) <= maxBits:
		return x
	case max(magnitude(x), -magnitude(x)) > maxBits-4*lastDigits:
		return m.fail(errTooLarge)
	}
	return toRat(m.float(x))
}

func (m *machine) step(op func(z, x, y *big.Rat) *big.Rat, x, y *big.Rat) *big.Rat {
	if !m.afford(cost(size(x) + size(y))) {
		return whole(1)
	}
	return m.fit(op(new(big.Rat), x, y))
}

func (m *machine) add(x, y *big.Rat) *big.Rat { return m.step((*big.Rat).Add, x, y) }
func (m *machine) sub(x, y *big.Rat) *big.Rat { return m.step((*big.Rat).Sub, x, y) }
func (m *machine) mul(x, y *big.Rat) *big.Rat { return m.step((*big.Rat).Mul, x, y) }

func (m *machine) div(x, y *big.Rat) *big.Rat {
	if y.Sign() == 0 {
		return m.fail(errZero)
	}
	return m.step((*big.Rat).Quo, x, y)
}

func (m *machine) operate(x *big.Rat, op string, y *big.Rat) (z *big.Rat, err error) {
	switch op {
	case "+":
		z = m.add(x, y)
	case "-":
		z = m.sub(x, y)
	case "*":
		z = m.mul(x, y)
	case "/":
		z = m.div(x, y)
	case "//":
		z = m.floor(m.div(x, y))
	case "%":
		z = m.sub(x, m.mul(y, m.floor(m.div(x, y))))
	default:
		z = m.pow(x, y)
	}
	return z, m.err
}

// settle takes an approximation that is a hair from an integer to be that
// integer, so that floor(sqrt(2)**2) is 2.
func (m *machine) settle(x *big.Rat) *big.Rat {
	if m.inexact && !x.IsInt() {
		n := roundDown(new(big.Rat).Add(x, big.NewRat(1, 2)))
		if negligible(new(big.Rat).Sub(x, n), whole(1), m.digits-10) {
			return n
		}
	}
	return x
}

func roundDown(x *big.Rat) *big.Rat { return fromInt(new(big.Int).Div(x.Num(), x.Denom())) }

func (m *machine) floor(x *big.Rat) *big.Rat { return roundDown(m.settle(x)) }
func (m *machine) ceil(x *big.Rat) *big.Rat  { return negative(m.floor(negative(x))) }

func (m *machine) trunc(x *big.Rat) *big.Rat {
	if x.Sign() < 0 {
		return m.ceil(x)
	}
	return m.floor(x)
}

// round takes halves away from zero, as spreadsheets do.
func (m *machine) round(x, places *big.Rat) *big.Rat {
	scale := m.pow(whole(10), fromInt(m.integer(places)))
	return m.div(m.trunc(m.add(m.mul(x, scale), big.NewRat(int64(x.Sign()), 2))), scale)
}

func (m *machine) integer(x *big.Rat) *big.Int {
	x = m.settle(x)
	if !x.IsInt() {
		x = m.fail(errors.New("an integer is needed"))
	}
	return x.Num()
}

// pow is exact wherever the result is rational and fits.
func (m *machine) pow(x, y *big.Rat) *big.Rat {
	switch {
	case m.err != nil || y.Sign() == 0:
		return whole(1)
	case x.Sign() == 0 && y.Sign() < 0:
		return m.fail(errZero)
	case x.Sign() == 0:
		return x
	case x.Sign() < 0:
		y = m.settle(y)
		if !y.IsInt() {
			return m.fail(errors.New("a negative number has no real root or fractional power; for a cube root use cbrt"))
		}
		if y.Num().Bit(0) == 1 {
			return negative(m.pow(negative(x), y))
		}
		return m.pow(negative(x), y)
	case size(x) == 1: // it is 1
		return x
	}
	if root, ok := m.exactRoot(x, y.Denom()); ok && y.Num().BitLen() < 32 {
		n := y.Num().Int64()
		if n < 0 {
			root, n = new(big.Rat).Inv(root), -n
		}
		if bits := int64(size(root)-1) * n; bits <= maxBits && m.afford(cost(2*int(bits))) {
			return m.fit(new(big.Rat).SetFrac(intPower(root.Num(), n), intPower(root.Denom(), n)))
		}
	}
	return m.exp(m.mul(y, m.ln(x)))
}

// exactRoot returns the nth root of a positive x other than 1, if it is rational.
func (m *machine) exactRoot(x *big.Rat, n *big.Int) (*big.Rat, bool) {
	if n.Cmp(big.NewInt(int64(min(size(x), 100)))) > 0 {
		return nil, false
	}
	k := n.Int64()
	if k == 1 {
		return x, true
	}
	num, den := m.intRoot(x.Num(), k), m.intRoot(x.Denom(), k)
	if intPower(num, k).Cmp(x.Num()) != 0 || intPower(den, k).Cmp(x.Denom()) != 0 {
		return nil, false
	}
	return new(big.Rat).SetFrac(num, den), true
}

// intRoot is the floor of the nth root of a positive x, by Newton's method.
func (m *machine) intRoot(x *big.Int, n int64) *big.Int {
	root := new(big.Int).Lsh(big.NewInt(1), uint(int64(x.BitLen())/n+1))
	for m.afford(cost(x.BitLen() / 2)) {
		next := new(big.Int).Quo(x, intPower(root, n-1))
		next.Add(next, new(big.Int).Mul(root, big.NewInt(n-1))).Quo(next, big.NewInt(n))
		if next.Cmp(root) >= 0 {
			break
		}
		root = next
	}
	return root
}
