package calc_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/tools/calc"
)

func TestDates(t *testing.T) {
	for expression, want := range map[string]string{
		"2024-03-01 - 2024-01-31":                            "30 (days)",
		"2024-03-01-2023-03-01 + 1":                          "367 (days)",
		"(date(2024, 3, 1) - date(2024, 1, 31)).days":        "30 (days)",
		"(2024-03-14 - 2024-02-29) / 7":                      "2",
		"abs(1969-12-31 - 1970-01-02)":                       "2",
		"2024-01-31 + 30":                                    "2024-03-01 (Friday)",
		"datetime.date(2024,1,31) + timedelta(days=30)":      "2024-03-01 (Friday)",
		`date.fromisoformat("2024-03-01") - weeks(2)`:        "2024-02-16 (Friday)",
		"2024-01-31 + months(1)":                             "2024-02-29 (Thursday; February has no day 31, so its last day was taken)",
		"2024-01-15 + -months(2) * 2":                        "2023-09-15 (Friday)",
		"2024-02-28 + relativedelta(years=1, months=6)":      "2025-08-28 (Thursday)",
		"end_of_month(2100-02-01)":                           "2100-02-28 (Sunday)",
		"令和６年４月１日 - 平成31年4月30日":                              "1798 (days)",
		`"R6.4.1" - '31 March 2024'`:                         "1 (days)",
		"2024/04/01 - 2024年3月1日":                             "31 (days)",
		"years_between(2000-03-01, 2024-02-29)":              "23 (whole years)",
		"months_between(2024-03-31, 2024-01-31)":             "-2 (whole months)",
		"workdays(2024-01-05, 2024-01-15)":                   "7 (Monday to Friday, counting both ends and any holidays)",
		"max(2024-01-05, 2023-12-31).year - day(2024-01-05)": "2019",
		"2024/12/11":     "15.333333333333333333 (rounded from 46/3; 2024/12/11 was read as arithmetic; write a date as YYYY-MM-DD)",
		"2000-50-25":     "1925",
		"2024 - 12 - 11": "2001",
	} {
		if got, err := calc.Evaluate(expression); got != want {
			t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
		}
	}
	before := time.Now().Format(time.DateOnly)
	if got, _ := calc.Evaluate("date.today()"); !strings.HasPrefix(got, before) && !strings.HasPrefix(got, time.Now().Format(time.DateOnly)) {
		t.Errorf("today is %q", got)
	}
}

func TestMistakesWithDates(t *testing.T) {
	for expression, want := range map[string]string{
		"2023-02-29":                       "not a day of the calendar",
		"date(2023, 2, 29)":                "has no day 29",
		`"01/02/2024"`:                     "could be 2024-02-01 or 2024-01-02",
		`"2024-01-31 09:00"`:               "not a day of the calendar",
		`"2024-01-31`:                      "not closed",
		"2024-01-31 + 2024-01-31":          "can only be subtracted",
		"2024-01-31 * 2":                   "can only be subtracted",
		"-2024-01-31":                      "can only be subtracted",
		"2024-01-31 + 0.5":                 "whole number",
		"2024-01-31 + 10**30":              "years 1 to 9999",
		"date(9999, 12, 31) + 1":           "years 1 to 9999",
		"sum(2024-01-31)":                  "cannot be used here",
		"max(2024-01-31, 5)":               "cannot compare",
		"timedelta(hours=3)":               "named days",
		"relativedelta(months=1, days=3)":  "one after the other",
		"round(x=2.5)":                     "without names",
		"date(day=1, month=2, year=3)":     "write date(",
		"date(2024, 1, 31).weekday()":      "shown with its weekday",
		"workdays(2024-01-31, 3)":          "two dates",
		"2024-01-31 + []":                  "a list cannot",
		"date([], [], []) + days([]) + 1.": "whole number",
	} {
		if got, err := calc.Evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %q, %v; want an error with %q", expression, got, err, want)
		}
	}
}

func TestDatesAgreeWithWalkingTheCalendar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		from := time.Date(1890+random.IntN(220), 1, 1+random.IntN(365), 0, 0, 0, 0, time.UTC)
		days, to, workdays := random.IntN(800), from, 0
		for i := range days + 1 {
			to = from.AddDate(0, 0, i)
			if to.Weekday() != time.Saturday && to.Weekday() != time.Sunday {
				workdays++
			}
		}
		a, b := from.Format(time.DateOnly), to.Format(time.DateOnly)
		for expression, want := range map[string]any{b + " - " + a: days, fmt.Sprint(a, " + ", days): b, "workdays(" + a + ", " + b + ")": workdays} {
			if got, err := calc.Evaluate(expression); !strings.HasPrefix(got, fmt.Sprint(want, " (")) {
				t.Fatalf("%s = %q, %v; want %v", expression, got, err, want)
			}
		}
	}
}
