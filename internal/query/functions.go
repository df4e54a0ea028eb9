package query

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// booleanCollation makes a stored 1 or 0 equal to 'true' or 'false' as well, since
// queries are written both ways.
const booleanCollation = "boolean"

// registerFunctions adds our functions to a driver, some in place of SQLite's own.
// They read the precision of the query that is running from p.
func registerFunctions(d *sqlite.Driver, p *precision) error {
	aggregate := func(name string, start func() sqlite.AggregateFunction) error {
		return d.RegisterFunction(name, &sqlite.FunctionImpl{
			NArgs: 1, Deterministic: true,
			MakeAggregate: func(sqlite.FunctionContext) (sqlite.AggregateFunction, error) { return start(), nil },
		})
	}
	// The second argument of each is optional.
	scalar := func(name string, f func(value, option driver.Value) (driver.Value, error)) error {
		return d.RegisterDeterministicScalarFunction(name, -1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			if len(args) != 1 && len(args) != 2 {
				return nil, fmt.Errorf("%s takes one or two arguments", name)
			}
			args = append(slices.Clip(args), nil)
			return f(args[0], args[1])
		})
	}
	return errors.Join(
		aggregate("sum", func() sqlite.AggregateFunction { return &adder{precision: *p} }),
		aggregate("total", func() sqlite.AggregateFunction { return &adder{precision: *p, ofNothing: 0.0} }),
		aggregate("avg", func() sqlite.AggregateFunction { return &adder{precision: *p, averages: true} }),
		aggregate("median", func() sqlite.AggregateFunction { return new(median) }),
		scalar("round", func(value, places driver.Value) (driver.Value, error) { return round(value, places, *p) }),
		scalar("to_number", toNumber),
		scalar("to_date", toDate),
		d.RegisterCollationUtf8(booleanCollation, func(a, b string) int { return strings.Compare(asBoolean(a), asBoolean(b)) }),
	)
}

func asBoolean(text string) string {
	switch value, ok := parseBoolean(text); {
	case !ok:
		return text
	case value:
		return "1"
	}
	return "0"
}

// operand returns a value that is not NULL as a number. SQLite would take "1,234" for
// 1 and "pending" for 0.
func operand(value driver.Value) (float64, error) {
	var x float64
	switch v := value.(type) {
	case float64:
		x = v
	case int64:
		x = float64(v)
	default:
		text := fmt.Sprintf("%s", v)
		var err error
		x, err = strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) {
			return 0, fmt.Errorf("%s is text, not a number; to_number(column) reads figures as they are written, and gives NULL for the rest", cite(text))
		}
	}
	if math.IsInf(x, 0) {
		return 0, errInfinite
	}
	return x, nil
}

var errInfinite = errors.New("a number is too large to calculate with")

// An adder is sum, total or avg. Its result is never an integer to SQLite, which
// would then drop the fraction of a quotient.
type adder struct {
	precision precision
	averages  bool
	// ofNothing is the result when there are no values.
	ofNothing driver.Value

	sum   exactSum
	count int64
}

func (a *adder) Step(_ *sqlite.FunctionContext, args []driver.Value) error { return a.add(args[0], +1) }

func (a *adder) WindowInverse(_ *sqlite.FunctionContext, args []driver.Value) error {
	return a.add(args[0], -1)
}

func (a *adder) add(value driver.Value, sign int64) error {
	if value == nil {
		return nil
	}
	x, err := operand(value)
	if err != nil {
		return err
	}
	a.sum.add(a.precision.decimalOf(x * float64(sign)))
	a.count += sign
	return nil
}

func (a *adder) WindowValue(*sqlite.FunctionContext) (driver.Value, error) {
	if a.count == 0 {
		return a.ofNothing, nil
	}
	value := a.sum.value()
	if a.averages {
		value.Quo(value, new(big.Rat).SetInt64(a.count))
	}
	x, _ := value.Float64()
	return x, nil
}

func (*adder) Final(*sqlite.FunctionContext) {}

// mostMedianValues bounds memory that SQLite does not know of. It is above the rows
// that a table can have.
const mostMedianValues = 1 << 21

type median struct{ values []float64 }

func (m *median) Step(_ *sqlite.FunctionContext, args []driver.Value) error {
	if args[0] == nil {
		return nil
	}
	if len(m.values) == mostMedianValues {
		return fmt.Errorf("median takes %d values at most", mostMedianValues)
	}
	x, err := operand(args[0])
	m.values = append(m.values, x)
	return err
}

func (*median) WindowInverse(*sqlite.FunctionContext, []driver.Value) error {
	return errors.New("median cannot be taken over a moving window")
}

func (m *median) WindowValue(*sqlite.FunctionContext) (driver.Value, error) {
	n := len(m.values)
	if n == 0 {
		return nil, nil
	}
	slices.Sort(m.values)
	return m.values[(n-1)/2]/2 + m.values[n/2]/2, nil
}

func (m *median) Final(*sqlite.FunctionContext) { m.values = nil }

// round takes halves away from zero, as spreadsheets and the calculate tool do.
// Negative places round to tens, hundreds and so on.
func round(value, places driver.Value, p precision) (driver.Value, error) {
	if value == nil {
		return nil, nil
	}
	if places == nil {
		places = int64(0)
	}
	x, valueErr := operand(value)
	wanted, placesErr := operand(places)
	if err := errors.Join(valueErr, placesErr); err != nil {
		return nil, err
	}
	const most = 30
	power := -int(max(-most, min(wanted, most)))
	d := p.decimalOf(x)
	if d.power >= power {
		return p.mend(x), nil
	}
	d.power -= power
	rounded, _ := strconv.ParseFloat(d.rat().FloatString(0)+"e"+strconv.Itoa(power), 64)
	return rounded, nil
}

// toNumber reads text as a column of numbers is read, with a decimal point unless it
// is told of a comma.
func toNumber(value, mark driver.Value) (driver.Value, error) {
	text, isText := value.(string)
	if !isText {
		return value, nil
	}
	decimalMark := written.Point
	switch mark {
	case nil, ".":
	case ",":
		decimalMark = written.Comma
	default:
		return nil, errors.New("the decimal mark of to_number is '.' or ','")
	}
	if n, ok := written.ParseNumber(text, decimalMark); ok {
		return n.Value, nil
	}
	return nil, nil
}

// toDate reads text or a number as a date. It needs an order only where that matters.
func toDate(value, order driver.Value) (driver.Value, error) {
	if value == nil {
		return nil, nil
	}
	if x, err := operand(value); err == nil {
		return dateOfNumber(x), nil
	}
	text, orders := fmt.Sprintf("%s", value), written.Orders
	if order != nil {
		orders = []written.Order{written.Order(strings.ToLower(fmt.Sprint(order)))}
		if !slices.Contains(written.Orders, orders[0]) {
			return nil, errors.New("the order of to_date is 'dmy', 'mdy' or 'ymd'")
		}
	}
	var date driver.Value
	for _, order := range orders {
		iso, ok := written.ParseDate(text, order)
		if ok && date != nil && date != iso {
			return nil, fmt.Errorf("%s can be read in several ways; write to_date(column, 'dmy'), 'mdy' or 'ymd'", cite(text))
		}
		if ok {
			date = iso
		}
	}
	return date, nil
}

// dateOfNumber reads a spreadsheet's count of days, from 1927 to 2119, or the likes of
// 20240131. It returns nil for any other number.
func dateOfNumber(x float64) driver.Value {
	const firstSerial, lastSerial = 10_000, 80_000
	if x >= firstSerial && x <= lastSerial {
		return time.Date(1899, time.December, 30+int(x), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	if date, err := time.Parse("20060102", strconv.FormatFloat(x, 'f', -1, 64)); err == nil {
		return date.Format(time.DateOnly)
	}
	return nil
}
