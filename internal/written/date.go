package written

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An Order is that of the parts of a date such as 01/02/24. It has no bearing on a
// date that starts with a year of four digits, or that names its month.
type Order string

// The orders.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

// Orders lists them all.
var Orders = []Order{DayFirst, MonthFirst, YearFirst}

const maxDateBytes = 80

// ParseDate reads a date such as "2024/1/31", "31 Jan 2024", "令和6年1月31日" or
// "R6.1.31", and returns it as YYYY-MM-DD. A month alone is YYYY-MM. A time of day
// follows as HH:MM:SS, with any zone that it was written with.
func ParseDate(text string, order Order) (iso string, ok bool) {
	if len(text) == len(time.DateOnly) && text[4] == '-' {
		// Most dates in large files need no more than this.
		if _, err := time.Parse(time.DateOnly, text); err == nil {
			return text, true
		}
	}
	if len(text) > maxDateBytes || !strings.ContainsAny(text, "0123456789０１２３４５６７８９") {
		return "", false
	}
	text, clock, ok := cutClock(narrow(text))
	if !ok {
		return "", false
	}
	d, ok := readDay(text, order)
	if !ok || !d.exists() {
		return "", false
	}
	if d.monthOnly {
		return fmt.Sprintf("%04d-%02d", d.year, d.month), clock == ""
	}
	return d.time().Format(time.DateOnly) + clock, true
}

type day struct {
	year, month, day int
	monthOnly        bool
}

func (d day) time() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

func (d day) exists() bool {
	year, month, day := d.time().Date()
	return year == d.year && int(month) == d.month && day == d.day && year >= 1000 && year <= 9999
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d:?\d\d)?$`)
})

// cutClock returns the text before a time of day, and that time as " HH:MM:SS".
// Midnight with no zone is how programs write a date that has no time.
func cutClock(text string) (before, clock string, ok bool) {
	before, _, hasClock := strings.Cut(text, ":")
	if !hasClock {
		return text, "", true
	}
	before = strings.TrimRight(before, "0123456789")
	match := clockPattern().FindStringSubmatch(text[len(before):])
	if match == nil {
		return "", "", false
	}
	hour, minute, second, half, zone := whole(match[1]), whole(match[2]), whole(match[3]), strings.ToLower(match[5]), match[6]
	if hour > 23 || half != "" && hour > 12 || minute > 59 || second > 59 {
		return "", "", false
	}
	if half != "" {
		hour %= 12
	}
	if half == "pm" {
		hour += 12
	}
	switch {
	case len(zone) == len("+0900"):
		zone = zone[:3] + ":" + zone[3:]
	case zone != "" && len(zone) <= len("UTC"):
		zone = "Z"
	}
	clock = fmt.Sprintf(" %02d:%02d:%02d%s%s", hour, minute, second, match[4], zone)
	if clock == " 00:00:00" {
		clock = ""
	}
	return strings.TrimRight(before, "T, "), clock, true
}

// whole returns zero for text that is not a whole number.
func whole(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// eras are those of Japan, with their first years and their lengths. A document
// that was written before an era ended may count on in it, so the lengths are generous.
var eras = []struct {
	name, letter string
	first, years int
}{
	{"令和", "R", 2019, 99}, {"平成", "H", 1989, 60}, {"昭和", "S", 1926, 70}, {"大正", "T", 1912, 15}, {"明治", "M", 1868, 45},
}

func readDay(text string, order Order) (day, bool) {
	// A Japanese date may end with the day of the week, as in 2024/1/5(金).
	if open := strings.IndexByte(text, '('); open > 0 && strings.HasSuffix(text, ")") && len(text)-open <= len("(金曜日)") {
		text = strings.TrimSpace(text[:open])
	}
	for _, era := range eras {
		rest, named := strings.CutPrefix(text, era.name)
		if !named && len(text) > 1 && isDigit(text[1]) {
			rest, named = strings.CutPrefix(text, era.letter)
		}
		if named {
			parts, _, ok := splitNumbers(strings.Replace(rest, "元", "1", 1))
			if !ok || whole(parts[0]) < 1 || whole(parts[0]) > era.years || len(parts) == 2 && !strings.Contains(rest, "月") {
				return day{}, false
			}
			return yearFirst(era.first-1+whole(parts[0]), parts[1:]), true
		}
	}
	if parts, separator, ok := splitNumbers(text); ok {
		return fromNumbers(parts, separator, order)
	}
	return fromMonthName(text)
}

// splitNumbers returns the two or three numbers of a date, and what comes after
// the first of them.
func splitNumbers(text string) (parts []string, separator string, ok bool) {
	if strings.Contains(text, "年") {
		year, rest, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "年")
		month, rest, hasMonth := strings.Cut(rest, "月")
		parts, separator = []string{year, month}, "年"
		if number, hasDay := strings.CutSuffix(rest, "日"); hasDay {
			parts = append(parts, number)
		} else if rest != "" || !hasMonth {
			return nil, "", false
		}
	} else if at := strings.IndexAny(text, "-/."); at >= 0 {
		separator = text[at : at+1]
		parts = strings.Split(text, separator)
	}
	for _, part := range parts {
		if part == "" || len(part) > 4 || strings.Trim(part, "0123456789") != "" {
			return nil, "", false
		}
	}
	return parts, separator, len(parts) == 2 || len(parts) == 3
}

func yearFirst(year int, rest []string) day {
	if len(rest) == 1 {
		return day{year: year, month: whole(rest[0]), day: 1, monthOnly: true}
	}
	return day{year: year, month: whole(rest[0]), day: whole(rest[1])}
}

func fromNumbers(parts []string, separator string, order Order) (day, bool) {
	switch {
	case len(parts) == 2 && separator == ".":
		return day{}, false // 2024.1 is a number.
	case len(parts[0]) == 4:
		return yearFirst(whole(parts[0]), parts[1:]), len(parts[1]) <= 2
	case len(parts) == 2 || separator == "年":
		return day{}, false
	case order == YearFirst:
		return yearFirst(fullYear(parts[0]), parts[1:]), len(parts[2]) <= 2
	case order == DayFirst || separator == "." && len(parts[2]) == 4: // Nobody puts the month first with dots.
		return day{year: fullYear(parts[2]), month: whole(parts[1]), day: whole(parts[0])}, true
	}
	return day{year: fullYear(parts[2]), month: whole(parts[0]), day: whole(parts[1])}, true
}

// fullYear reads a year of two digits as one from 1950 to 2049, and returns zero
// for one that has neither two nor four.
func fullYear(digits string) int {
	switch year := whole(digits); {
	case len(digits) == 4:
		return year
	case len(digits) != 2:
		return 0
	case year < 50:
		return 2000 + year
	default:
		return 1900 + year
	}
}

// fromMonthName reads "31 Jan 2024", "Friday, January 5th, 2024", "31-Jan-24" and "Jan 2024".
func fromMonthName(text string) (day, bool) {
	var d day
	var numbers []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" ,.-/", r) }) {
		switch month := monthNamed(word); {
		case isDigit(word[0]):
			numbers = append(numbers, strings.TrimRight(word, "stndrh"))
		case month > 0 && d.month == 0:
			d.month = month
		case !isWeekday(word):
			return day{}, false
		}
	}
	switch {
	case len(numbers) == 1 && len(numbers[0]) == 4:
		d.year, d.day, d.monthOnly = whole(numbers[0]), 1, true
	case len(numbers) == 2 && len(numbers[0]) == 4:
		d.year, d.day = whole(numbers[0]), whole(numbers[1])
	case len(numbers) == 2:
		d.year, d.day = fullYear(numbers[1]), whole(numbers[0])
	}
	return d, d.month > 0
}

// abbreviates reports whether word is at least three letters of name.
func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if abbreviates(word, weekday.String()) {
			return true
		}
	}
	return false
}
