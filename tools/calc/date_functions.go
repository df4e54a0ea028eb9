package calc

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"time"
)

// A dateFunction takes or gives a date or a period.
type dateFunction func(p *parser, args []value) (value, error)

var dateFunctions = sync.OnceValue(func() map[string]dateFunction {
	return map[string]dateFunction{
		"date":         makeDate,
		"today":        today,
		"end_of_month": ofDate(func(t time.Time) (value, error) { return dateValue(endOfMonth(t)) }),
		"year":         partOfDate(time.Time.Year),
		"month":        partOfDate(func(t time.Time) int { return int(t.Month()) }),
		"day":          partOfDate(time.Time.Day),

		"days":          period("days"),
		"weeks":         period("weeks"),
		"months":        period("months"),
		"years":         period("years"),
		"timedelta":     period("days"),
		"relativedelta": period(""),

		"months_between": between(wholeMonths, "whole months"),
		"years_between":  between(func(from, to time.Time) int { return wholeMonths(from, to) / 12 }, "whole years"),
		"workdays":       between(workdays, "Monday to Friday, counting both ends and any holidays"),
	}
})

func makeDate(_ *parser, args []value) (value, error) {
	if len(args) == 1 && args[0].kind == calendarDate {
		return args[0], nil
	}
	if len(args) != 3 || slices.ContainsFunc(args, func(v value) bool { return v.keyword != "" }) {
		return value{}, errors.New("write date(2024, 1, 31), or just 2024-01-31")
	}
	year, yearErr := args[0].count()
	month, monthErr := args[1].count()
	day, dayErr := args[2].count()
	if err := errors.Join(yearErr, monthErr, dayErr); err != nil {
		return value{}, err
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return value{}, fmt.Errorf("month %d of %d has no day %d", month, year, day)
	}
	return dateValue(t)
}

func today(_ *parser, args []value) (value, error) {
	if len(args) > 0 {
		return value{}, errors.New("it takes no values")
	}
	year, month, day := time.Now().Date()
	return dateValue(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
}

func ofDate(f func(time.Time) (value, error)) dateFunction {
	return func(_ *parser, args []value) (value, error) {
		if len(args) != 1 || args[0].kind != calendarDate {
			return value{}, errors.New("it takes one date, such as 2024-01-31")
		}
		return f(args[0].time())
	}
}

func partOfDate(part func(time.Time) int) dateFunction {
	return ofDate(func(t time.Time) (value, error) { return single(whole(int64(part(t))), nil) })
}

func between(count func(from, to time.Time) int, remark string) dateFunction {
	return func(p *parser, args []value) (value, error) {
		if len(args) != 2 || args[0].kind != calendarDate || args[1].kind != calendarDate {
			return value{}, errors.New("it takes two dates, the earlier first")
		}
		p.remark(remark)
		return single(whole(int64(count(args[0].time(), args[1].time()))), nil)
	}
}

var periodUnits = map[string]struct {
	kind kind
	size int64
}{"days": {dayCount, 1}, "weeks": {dayCount, 7}, "months": {monthCount, 1}, "years": {monthCount, 12}}

// period makes a function that adds up amounts of time, each named as in days=3. One
// that has no name is in the usual unit.
func period(usual string) dateFunction {
	return func(p *parser, args []value) (value, error) {
		if len(args) == 0 {
			return value{}, errors.New("it needs a number")
		}
		total := value{numbers: []*big.Rat{new(big.Rat)}}
		for i, arg := range args {
			name := arg.keyword
			if name == "" && i == 0 {
				name = usual
			}
			unit, ok := periodUnits[name]
			switch {
			case !ok || arg.list || arg.kind == calendarDate || arg.kind == monthCount:
				return value{}, errors.New("it takes numbers named days, weeks, months or years, as in weeks=2")
			case i > 0 && unit.kind != total.kind:
				return value{}, errors.New("add the months and the days one after the other, as in 2024-01-31 + months(1) + days(3)")
			}
			total = counting(unit.kind, p.add(total.numbers[0], p.mul(arg.numbers[0], whole(unit.size))))
		}
		return total, p.err
	}
}

// attribute reads the likes of .days and .year, as Python has them.
func (p *parser) attribute(v value, name string) (value, error) {
	switch {
	case name == "days" && v.kind == dayCount:
		return v, nil
	case v.kind == calendarDate && slices.Contains([]string{"year", "month", "day"}, name):
		return dateFunctions()[name](p, []value{v})
	}
	return value{}, fmt.Errorf("unexpected .%.40s; a date has .year, .month and .day, and is shown with its weekday", name)
}

// earliestOrLatest is min or max of dates.
func earliestOrLatest(name string, dates []value) (value, error) {
	if slices.ContainsFunc(dates, func(v value) bool { return v.kind != calendarDate }) {
		return value{}, errors.New("it cannot compare a date with a number")
	}
	compare := func(a, b value) int { return a.numbers[0].Cmp(b.numbers[0]) }
	if name == "min" {
		return slices.MinFunc(dates, compare), nil
	}
	return slices.MaxFunc(dates, compare), nil
}
