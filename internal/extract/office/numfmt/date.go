package numfmt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const lastDay = 2958466 // the day after 9999-12-31

func (s section) date(days float64, from1904 bool) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel counts a 29 February 1900 that never was
		epoch = epoch.AddDate(0, 0, 1)
	}
	unit := 1000.0
	if s.has("0") {
		unit = 1
	}
	elapsed := int64(math.Round(days*86400e3/unit) * unit) // in milliseconds
	t := time.UnixMilli(epoch.UnixMilli() + elapsed).UTC()

	var b strings.Builder
	subsecond := fmt.Sprintf("%03d", elapsed%1000)
	for i, tok := range s.tokens {
		switch {
		case tok.code == "0" && subsecond != "":
			b.WriteString(subsecond[:1])
			subsecond = subsecond[1:]
		case tok.text != "" || tok.code == "":
			b.WriteString(tok.text)
		case tok.code[0] == '[':
			b.WriteString(strconv.FormatInt(elapsed/map[string]int64{"[h": 3600e3, "[m": 60e3, "[s": 1e3}[tok.code], 10))
		default:
			b.WriteString(s.field(i, t))
		}
	}
	return b.String()
}

// field returns the part of t that the i'th token stands for.
func (s section) field(i int, t time.Time) string {
	code := s.tokens[i].code
	size := len(code)
	padded := func(n int) string { return fmt.Sprintf("%0*d", min(size, 2), n) }
	switch first := code[0]; {
	case code == "am/pm":
		return t.Format("PM")
	case first == 'y' && size <= 2:
		return t.Format("06")
	case first == 'm' && size <= 2 && s.isMinute(i):
		return padded(t.Minute())
	case first == 'm' && size <= 2:
		return padded(int(t.Month()))
	case first == 'm' && size == 4:
		return t.Format("January")
	case first == 'm':
		return t.Format("Jan")
	case first == 'd' && size <= 2:
		return padded(t.Day())
	case first == 'd' && size == 3:
		return t.Format("Mon")
	case first == 'd':
		return t.Format("Monday")
	case first == 'h' && s.has("am/pm"):
		return padded((t.Hour()+11)%12 + 1)
	case first == 'h':
		return padded(t.Hour())
	case first == 's':
		return padded(t.Second())
	case first == 'a':
		return string([]rune("日月火水木金土")[t.Weekday()]) + strings.Repeat("曜日", size/4)
	case first == 'g':
		names, _ := japaneseEra(t)
		return names[min(size, 3)-1]
	case first == 'e' && (s.has("g") || s.has("gg") || s.has("ggg")):
		_, year := japaneseEra(t)
		return padded(year)
	}
	return t.Format("2006") // "yyyy", or "e" with no era
}

// isMinute reports whether the "m" at i follows hours or precedes seconds.
func (s section) isMinute(i int) bool {
	neighbour := func(step int) string {
		for j := i + step; j >= 0 && j < len(s.tokens); j += step {
			if t := s.tokens[j]; t.text == "" && t.code != "" {
				return strings.TrimPrefix(t.code, "[")
			}
		}
		return ""
	}
	return strings.HasPrefix(neighbour(-1), "h") || strings.HasPrefix(neighbour(1), "s")
}

// japaneseEra returns the era's letter, short name and name, and the year within it.
func japaneseEra(t time.Time) (names [3]string, year int) {
	switch day := t.Format(time.DateOnly); {
	case day >= "2019-05-01":
		return [3]string{"R", "令", "令和"}, t.Year() - 2018
	case day >= "1989-01-08":
		return [3]string{"H", "平", "平成"}, t.Year() - 1988
	case day >= "1926-12-25":
		return [3]string{"S", "昭", "昭和"}, t.Year() - 1925
	case day >= "1912-07-30":
		return [3]string{"T", "大", "大正"}, t.Year() - 1911
	}
	return [3]string{"M", "明", "明治"}, t.Year() - 1867
}
