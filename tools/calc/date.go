package calc

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// A kind says what the number in a [value] counts.
type kind int

const (
	plainNumber kind = iota
	// calendarDate counts days from 1970-01-01.
	calendarDate
	// dayCount is a number that is known to be days, as the difference of two dates is.
	dayCount
	// monthCount is a period of months, whose length depends on where it starts.
	monthCount
)

const secondsInDay = 24 * 60 * 60

var errYears = errors.New("a date must be in the years 1 to 9999")

func counting(k kind, n *big.Rat) value { return value{numbers: []*big.Rat{n}, kind: k} }

func dateValue(t time.Time) (value, error) {
	if t.Year() < 1 || t.Year() > 9999 {
		return value{}, errYears
	}
	return counting(calendarDate, whole(t.Unix()/secondsInDay)), nil
}

// time returns the date that v is.
func (v value) time() time.Time { return time.Unix(v.numbers[0].Num().Int64()*secondsInDay, 0).UTC() }

// count returns v as a whole number of days, months or the like.
func (v value) count() (int, error) {
	const most = 10_000 * 366
	if v.list || v.kind == calendarDate || !v.numbers[0].IsInt() {
		return 0, errors.New("a whole number is needed; dates have no time of day")
	}
	if v.numbers[0].Num().CmpAbs(big.NewInt(most)) > 0 {
		return 0, errYears
	}
	return int(v.numbers[0].Num().Int64()), nil
}

// datePattern matches a date that is written without quotes. It leaves 1000-50-25 to
// be a subtraction, and one with slashes to be a division unless a part starts with a zero.
var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:1[6-9]|2\d)\d\d-(?:0\d|1[0-2])-(?:[0-2]\d|3[01])\b|\d{4}/(?:0\d/\d\d?|\d\d?/0\d)\b|(?:令和|平成|昭和|大正|明治)?(?:\d{1,4}|元)年\d\d?月\d\d?日)`)
})

// doubtfulDate matches arithmetic that may have been meant as a date.
var doubtfulDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:19|20)\d\d(?:-1?\d-|/1?\d/)[1-3]?\d|\d\d?/\d\d?/(?:19|20)\d\d)$`)
})

// dateReadAsNumbers returns the first run of tokens that looks like a date, or "".
func dateReadAsNumbers(tokens []token) string {
	const length = 5 // three numbers and two signs
	for i := 0; i+length < len(tokens); i++ {
		run := tokens[i : i+length]
		if run[1].text != "-" && run[1].text != "/" || slices.ContainsFunc(run[1:], func(t token) bool { return t.spaced }) {
			continue
		}
		if text := run[0].text + run[1].text + run[2].text + run[3].text + run[4].text; doubtfulDate().MatchString(text) {
			return text
		}
	}
	return ""
}

// scanDate returns the date that s starts with, in quotes or not, and its length. The
// length is zero if there is none.
func scanDate(s string) (date value, length int, err error) {
	var text string
	if s[0] == '"' || s[0] == '\'' {
		var closed bool
		text, _, closed = strings.Cut(s[1:], s[:1])
		if !closed {
			return date, 0, fmt.Errorf("a %c is not closed", s[0])
		}
		length = len(text) + 2
	} else if len(s) >= len("2024/1/01") && (isDigit(s[0]) || s[0] >= 0x80) {
		text = datePattern().FindString(s[:min(len(s), 40)])
		length = len(text)
	}
	if length == 0 {
		return date, 0, nil
	}
	var readings []string
	for _, order := range written.Orders {
		if iso, ok := written.ParseDate(strings.ToUpper(text), order); ok && !slices.Contains(readings, iso) {
			readings = append(readings, iso)
		}
	}
	if len(readings) > 1 {
		return date, 0, fmt.Errorf("%.40q could be %s; write one of those", text, strings.Join(readings, " or "))
	}
	t, err := time.Parse(time.DateOnly, strings.Join(readings, ""))
	if err != nil {
		return date, 0, fmt.Errorf("%.40q is not a day of the calendar; write a date as 2024-01-31, and put spaces around a minus sign", text)
	}
	date, err = dateValue(t)
	return date, length, err
}

// operateOnDates is for an operator that has a date or a period of months on either side.
func (p *parser) operateOnDates(left value, op string, right value) (value, error) {
	if op == "+" && right.kind == calendarDate || op == "*" && right.kind == monthCount {
		left, right = right, left
	}
	if left.kind == plainNumber && left.numbers[0].Sign() == 0 && right.kind == monthCount {
		left.kind = monthCount // A sign before a period is parsed as 0 - period.
	}
	adds := op == "+" || op == "-"
	switch {
	case op == "-" && left.kind == calendarDate && right.kind == calendarDate:
		return counting(dayCount, p.sub(left.numbers[0], right.numbers[0])), p.err
	case adds && left.kind == calendarDate && right.kind != calendarDate:
		count, err := right.count()
		if err != nil {
			return value{}, err
		}
		if op == "-" {
			count = -count
		}
		if right.kind == monthCount {
			return dateValue(p.addMonths(left.time(), count))
		}
		return dateValue(left.time().AddDate(0, 0, count))
	case left.kind == monthCount && (adds && right.kind == monthCount || op == "*" && right.kind == plainNumber):
		months, err := p.operate(left.numbers[0], op, right.numbers[0])
		return counting(monthCount, months), err
	}
	return value{}, errors.New("a date can only be subtracted from another, or have days or months(n) added to it; add months and days to it one after the other")
}

// addMonths stops at the end of a month that is too short, as spreadsheets do, where
// [time.Time.AddDate] would run on into the next.
func addMonths(t time.Time, months int) time.Time {
	end := endOfMonth(t.AddDate(0, 0, 1-t.Day()).AddDate(0, months, 0))
	return end.AddDate(0, 0, min(0, t.Day()-end.Day()))
}

func (p *parser) addMonths(t time.Time, months int) time.Time {
	later := addMonths(t, months)
	if later.Day() != t.Day() {
		p.remark(fmt.Sprintf("%s has no day %d, so its last day was taken", later.Month(), t.Day()))
	}
	return later
}

func endOfMonth(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC)
}

// wholeMonths counts those that have passed from one date to another.
func wholeMonths(from, to time.Time) int {
	if to.Before(from) {
		return -wholeMonths(to, from)
	}
	months := 12*(to.Year()-from.Year()) + int(to.Month()-from.Month())
	if addMonths(from, months).After(to) {
		months--
	}
	return months
}

// workdays counts the days from Monday to Friday, with both ends.
func workdays(from, to time.Time) int {
	if to.Before(from) {
		return -workdays(to, from)
	}
	days := int((to.Unix()-from.Unix())/secondsInDay) + 1
	count := days / 7 * 5
	for i := range days % 7 {
		if day := (from.Weekday() + time.Weekday(i)) % 7; day != time.Saturday && day != time.Sunday {
			count++
		}
	}
	return count
}
