package calc

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
)

func TestResults(t *testing.T) {
	const commas = "each comma was read as separating values, not thousands"
	for _, tt := range [][2]string{
		{"6*7", "42"},
		{"0.1+0.2", "0.3"},
		{"1/3*3", "1"},
		{"1/3", "0.33333333333333333333 (rounded from 1/3)"},
		{"1.05**30", "4.321942375150662009157288198886473341473378241062164306640625"},
		{"1.05**31", "4.5380394939081951096 (rounded)"},
		{"2**100", "1267650600228229401496703205376"},
		{"1e-100", "1e-100"},
		{"10**2000", "1e+2000"},
		{"2**4000", "1.3182040934309431001e+1204 (rounded)"},
		{"-2**2", "-4"},
		{"(-2)**3", "-8"},
		{"2**3**2", "512"},
		{"2^3^2", "512"},
		{"2**-1", "0.5"},
		{"2*3^2", "18"},
		{"--3", "3"},
		{"0**0", "1"},
		{"(-1)**(10**100+1)", "-1"},
		{"10-2-3", "5"},
		{"-7//2", "-4"},
		{"-7%3", "2"},
		{"7 % -3", "-2"},
		{"1_000 * 1.5E3 + .5 + 010", "1500010.5"},
		{"（１２＋３．５）×２÷４−１", "6.75"},
		{"sum([1, 2.5, 3,])", "6.5"},
		{"sum([])", "0"},
		{"max((1, 5, 3)) - min(4, 2)", "3"},
		{"[1/2, 1/3]", "[0.5, 0.33333333333333333333] (rounded)"},
		{"sum([100,200,300])", "600 (" + commas + ")"},
		{"max(1.5,200)", "200"},
		{"round(1234.5678,2)", "1234.57"},
		{"[round(2.5), round(-2.5), round(1.005, 2), round(1250, -2)]", "[3, -3, 1.01, 1300]"},
		{"[abs(-3), floor(-1.5), ceil(1.2), int(-1.7), len([4, 4]), prod(2, 3, 4)]", "[3, -2, 2, -1, 2, 24]"},
		{"[mean(1, 2), median([9, 1, 4]), median(9, 1, 4, 2), stdev(1, 3, 5), hypot(3, 4)]", "[1.5, 4, 3, 2, 5]"},
		{"[factorial(20), comb(52, 5), perm(5, 2), comb(2, 5), gcd(12, -18), lcm(4, 6)]", "[2432902008176640000, 2598960, 20, 0, 6, 12]"},
		{"comb(10**30, 10**30 - 1)", "1000000000000000000000000000000"},
		{"[math.sqrt(2.25), 8**(2/3), cbrt(-27), log(1000, 10), log2(1/8), ln(1), exp(0), cos(0)]", "[1.5, 4, -3, 3, -3, 0, 1, 1]"},
		{"sqrt(2)", "1.4142135623730950488 (approximate)"},
		{"math.pi", "3.1415926535897932385 (approximate)"},
		{"e", "2.7182818284590452354 (approximate)"},
		{"sin(π)", "0 (approximate)"},
		{"sqrt(2)**2 - 2", "0 (approximate)"},
		{"floor(sqrt(3)**2)", "3 (approximate)"},
		{"exp(1e-60) - 1", "1e-60 (approximate)"},
		{"exp(1e-150) - 1 + 1e-150", "2e-150 (approximate)"},
		{"ln(1 + 1e-300)", "1e-300 (approximate)"},
		{"degrees(acos(cos(radians(180))))", "180 (approximate)"},
		{"round((1 + 0.05/365)**(365*30), 6)", "4.481229 (approximate)"},
		{"log10(factorial(1000))", "2567.6046442221328488 (approximate)"},
		{"exp(10000)", "8.8068182256629215873e+4342 (approximate)"},
	} {
		if got, err := Evaluate(tt[0]); got != tt[1] || err != nil {
			t.Errorf("%s = %q, %v; want %q", tt[0], got, err, tt[1])
		}
	}
}

// costly are inputs that would take long or fill memory but for the limits.
func costly() [][2]string {
	return [][2]string{
		{"9**9**9", "10,000 digits"},
		{"0.5**1e12", "10,000 digits"},
		{"1e999999999", "10,000 digits"},
		{"factorial(10**100)", "10,000 digits"},
		{"comb(10**9, 10**8)", "10,000 digits"},
		{"round(1, 10**9)", "10,000 digits"},
		{strings.Repeat("9", 99_000), "10,000 digits"},
		{strings.Repeat("9e9000*", 50) + "1", "10,000 digits"},
		{strings.Repeat("(", 50_000), "nested"},
		{strings.Repeat("-", 50_000) + "1", "nested"},
		{strings.Repeat("1**", 30_000) + "1", "nested"},
		{strings.Repeat("1+", 60_000) + "1", "split it up"},
		{"[" + strings.Repeat("9**9999, ", 10_000) + "]", "too much work"},
		{"[" + strings.Repeat("1e9999, ", 10_000) + "]", "too much work"},
		{strings.Repeat("7**9000/11**8000+", 5000) + "1", "too much work"},
		{strings.Repeat("sin(1)+", 10_000) + "1", "too much work"},
		{strings.Repeat("ln(7)+", 10_000) + "1", "too much work"},
		{strings.Repeat("floor(exp(20000)/3)*0+", 4000) + "1", "too much work"},
		{strings.Repeat("factorial(3000)*0+", 5000) + "1", "too much work"},
		{strings.Repeat("(7**9000+1)**0.01+", 5000) + "1", "too much work"},
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range append(costly(), [][2]string{
		{"", "expected a number at the end"},
		{"1,000", "thousands"},
		{"１，２３４＋１", "thousands"},
		{"max(1,000)", "thousands"},
		{"sum([1,200, 3,400])", "thousands"},
		{"round(1,234.5, 1)", "thousands"},
		{"(1,200 + 3) * 2", "list"},
		{"1 000", "expected an operator"},
		{"1.000.000", "not a number"},
		{"200 * 15%", "0.15"},
		{"200 * 15% + 3", "0.15"},
		{"200 * 15% - 3", "0.15"},
		{"5²", "unexpected '²'"},
		{"3万", "unexpected '万'"},
		{"2(3)", "expected an operator"},
		{"(1 + 2", `expected an operator or ")"`},
		{"x + 1", `unknown name "x"`},
		{"1/0", "division by zero"},
		{"1%0", "division by zero"},
		{"0**-1", "division by zero"},
		{"log(5, 1)", "division by zero"},
		{"sqrt(-1)", "no real root"},
		{"ln(0)", "domain"},
		{"asin(2)", "domain"},
		{"tan(pi/2)", "undefined"},
		{"factorial(2.5)", "integer"},
		{"factorial(-1)", "negative"},
		{"min([])", "needs 1"},
		{"abs(1, 2)", "at most 1"},
		{"[1, 2] * 2", "list"},
	}...) {
		if got, err := Evaluate(tt[0]); err == nil || !strings.Contains(err.Error(), tt[1]) {
			t.Errorf("%.40s = %.40q, %v; want an error with %q", tt[0], got, err, tt[1])
		}
	}
}

// randomTerm returns an expression with only the parentheses that Python needs,
// its value, and how tightly its last operator binds.
func randomTerm(r *rand.Rand, depth int) (text string, x *big.Rat, binds int) {
	operand := func(least int) (string, *big.Rat) {
		text, x, binds := randomTerm(r, depth-1)
		if binds < least {
			text = "(" + text + ")"
		}
		return text, x
	}
	if depth == 0 {
		x = big.NewRat(r.Int64N(100_000), 100)
		return x.FloatString(2), x, 5
	}
	switch op := r.IntN(6); op {
	case 0:
		text, x = operand(3)
		return "-" + text, x.Neg(x), 3
	case 1:
		text, x = operand(5)
		return text + "**2", x.Mul(x, x), 4
	default:
		binds = op / 2
		left, a := operand(binds)
		right, b := operand(binds + 1)
		if op == 5 && b.Sign() == 0 {
			op = 4
		}
		apply := []func(x, y *big.Rat) *big.Rat{a.Add, a.Sub, a.Mul, a.Quo}[op-2]
		return left + "+-*/"[op-2:op-1] + right, apply(a, b), binds
	}
}

func TestArithmeticIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text, want, _ := randomTerm(r, r.IntN(6))
		if got, err := Evaluate(fmt.Sprintf("%s - (%s)", text, want)); got != "0" {
			t.Fatalf("%s differs from %s by %s, %v", text, want, got, err)
		}
	}
}

func TestFunctionsAgreeWithMath(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, tt := range []struct {
		form     string
		f        func(float64) float64
		from, to float64
	}{
		{"sin(%v)", math.Sin, -50, 50}, {"cos(%v)", math.Cos, -50, 50}, {"tan(%v)", math.Tan, -1.5, 1.5},
		{"asin(%v)", math.Asin, -1, 1}, {"acos(%v)", math.Acos, -1, 1}, {"atan(%v)", math.Atan, -5, 5},
		{"sinh(%v)", math.Sinh, -9, 9}, {"cosh(%v)", math.Cosh, -9, 9}, {"tanh(%v)", math.Tanh, -9, 9},
		{"exp(%v)", math.Exp, -600, 600}, {"ln(%v)", math.Log, 0, 3}, {"log2(%v)", math.Log2, 0, 1e9},
		{"sqrt(%v)", math.Sqrt, 0, 1e6}, {"cbrt(%v)", math.Cbrt, -99, 99},
		{"atan2(%v, -2)", func(y float64) float64 { return math.Atan2(y, -2) }, -5, 5},
		{"1.5**%v", func(y float64) float64 { return math.Pow(1.5, y) }, -99, 99},
	} {
		for range 10 {
			x := tt.from + r.Float64()*(tt.to-tt.from)
			text, err := Evaluate(fmt.Sprintf(tt.form, x))
			got, _ := strconv.ParseFloat(strings.TrimSuffix(text, " (approximate)"), 64)
			if want := tt.f(x); err != nil || math.Abs(got-want) > 1e-11*math.Abs(want) {
				t.Errorf(tt.form+" = %s, %v; want %v", x, text, err, want)
			}
		}
	}
}

func TestEveryDigitAgreesWithAPD(t *testing.T) {
	precise, shown := apd.BaseContext.WithPrecision(60), apd.BaseContext.WithPrecision(shownDigits)
	for form, f := range map[string]func(z, x *apd.Decimal) (apd.Condition, error){
		"exp(%v)": precise.Exp, "ln(%v)": precise.Ln, "log10(%v)": precise.Log10, "sqrt(%v)": precise.Sqrt, "cbrt(%v)": precise.Cbrt,
		"%v**2.345": func(z, x *apd.Decimal) (apd.Condition, error) { return precise.Pow(z, x, apd.New(2345, -3)) },
	} {
		r := rand.New(rand.NewPCG(5, 6))
		for range 50 {
			x, want := apd.New(1+r.Int64N(1e12), -9-r.Int32N(12)), new(apd.Decimal)
			if _, err := f(want, x); err != nil {
				t.Fatal(err)
			}
			if _, err := shown.Round(want, want); err != nil {
				t.Fatal(err)
			}
			text, _ := Evaluate(fmt.Sprintf(form, x))
			if got, _, err := apd.NewFromString(strings.TrimSuffix(text, " (approximate)")); err != nil || got.Cmp(want) != 0 {
				t.Errorf(form+" = %s, want %s", x, text, want)
			}
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{"6*7", "(2024-01-31 + months(n=1) - date(2020,1,1)).days", `min("R6.4.1", today()).year`, "-2**-.5e1", "sum([1,200, 3])%7//2", "１÷３", "log(sin(pi/7), 2)", "round(comb(9, 4)/11, 3)", "atan2(tanh(1), lcm(2, 0))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		text, err := Evaluate(expression)
		if err != nil || strings.Contains(text, "(") {
			return
		}
		if again, err := Evaluate(text); again != text {
			t.Errorf("%q = %s, which reads back as %q, %v", expression, text, again, err)
		}
	})
}

func BenchmarkEvaluate(b *testing.B) {
	for _, tt := range append([][2]string{{"6*7"}, {"sqrt(2)"}, {"sin(pi)"}}, costly()...) {
		b.Run(fmt.Sprintf("%.16s", tt[0]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Evaluate(tt[0]); (err != nil) != (tt[1] != "") {
					b.Fatal(err)
				}
			}
		})
	}
}
