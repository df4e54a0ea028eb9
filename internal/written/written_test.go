package written

import (
	"math"
	"strconv"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]Number{
		"1,234": {Value: 1234}, " 1234.50 ": {Value: 1234.5, Places: 2}, ".5": {Value: 0.5, Places: 1}, "1,23,456": {Value: 123456},
		"1\u202f234": {Value: 1234}, "1'234": {Value: 1234}, "１，２３４": {Value: 1234}, "1.2345E+03": {Value: 1234.5, Places: 1},
		"(56)": {Value: -56}, "△56": {Value: -56}, "▲ 56": {Value: -56}, "−56": {Value: -56}, "56-": {Value: -56}, "＋56": {Value: 56},
		"1,234*": {Value: 1234}, "1,234^(a)": {Value: 1234}, "1,234[2]": {Value: 1234}, "9007199254740991": {Value: maxWhole},
		"12%": {Value: 0.12, Places: 2, Unit: "%"}, "(1.1)%": {Value: -0.011, Places: 3, Unit: "%"}, "5 kg": {Value: 5, Unit: "kg"},
		"5m": {Value: 5, Unit: "m"}, "3千人": {Value: 3000, Unit: "人"}, "1.15 million": {Value: 1150000},
		"¥1,200": {1200, 0, "¥", true}, `\1,200`: {1200, 0, "¥", true}, "1億2,000万円": {120000000, 0, "¥", true}, "△1.5百万円": {-1500000, 0, "¥", true},
		"$ (56.10)": {-56.1, 2, "$", true}, "($56)": {-56, 0, "$", true}, "-$5M": {-5000000, 0, "$", true}, "12 USD": {12, 0, "$", true},
	} {
		if got, ok := ParseNumber(text, Point); !ok || got != want {
			t.Errorf("%q is %+v (%v), want %+v", text, got, ok, want)
		}
	}
	for text, want := range map[string]float64{"12,5": 12.5, "1.234,5": 1234.5, "1\u00a0234,5 €": 1234.5, "1.234": 1234, "1,234": 1.234} {
		if got, ok := ParseNumber(text, Comma); !ok || got.Value != want {
			t.Errorf("with a decimal comma, %q is %v (%v), want %v", text, got.Value, ok, want)
		}
	}
}

func TestWhatIsNotANumber(t *testing.T) {
	for _, text := range []string{
		"", "-", "$", "NaN", "Infinity", "about 12", "<5", "12,5", "1,2345", "0,123", "1.234,5", "12 34", "1.2.3", "10-20", "2024-01-05", "3/4", "12:30",
		"(56", "56)", "--5", "-(5)", "5²", "10^6", "10^(-6)", "1e999", "0x10", "3rd", "2024年", "3千5百万", "$5 each", "1,234 (1)", "9007199254740993",
	} {
		if got, ok := ParseNumber(text, Point); ok {
			t.Errorf("%q is read as %+v", text, got)
		}
	}
}

func TestDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-01-31": {
			"2024-01-31", "2024/1/31", "2024.01.31", "31.01.2024", "31 Jan 2024", "January 31st, 2024", "Wed, 31-Jan-24", "2024-01-31 00:00:00",
			"2024年1月31日", "２０２４年１月３１日（水）", "令和6年1月31日", "令和 ６年 １月31日", "R6.1.31", "R06/01/31",
		},
		"2019-05-01":                {"令和元年5月1日"},
		"1989-01-07":                {"昭和64年1月7日", "S64.1.7"},
		"2024-09":                   {"2024-09", "2024/9", "Sept. 2024", "2024年9月", "令和6年9月"},
		"2024-01-31 15:04:00":       {"2024/1/31 15:04", "Jan 31, 2024, 3:04 PM", "2024年1月31日15:04"},
		"2024-01-31 00:30:00+09:00": {"2024-01-31T00:30:00+0900"},
		"2024-01-31 00:00:00Z":      {"2024-01-31T00:00:00Z"},
		"": {
			"", "2023-02-29", "2024-13-01", "令和0年1月1日", "令和6年", "令和6年度", "6年1月31日", "2024", "2024.1", "1/2", "1.2.3", "T1-2", "May 5", "Market 2024",
			"03-1234-5678", "2024-01-31 25:00", "2024-01-31 and on", "2024-0131",
		},
	} {
		for _, text := range texts {
			for _, order := range Orders[:2] {
				if got, ok := ParseDate(text, order); ok != (want != "") || ok && got != want {
					t.Errorf("%q in the order %s is %q (%v), want %q", text, order, got, ok, want)
				}
			}
		}
	}
	for order, want := range map[Order]string{DayFirst: "2003-02-01", MonthFirst: "2003-01-02", YearFirst: "2001-02-03"} {
		if got, _ := ParseDate("01/02/03", order); got != want {
			t.Errorf("01/02/03 in the order %s is %q, want %q", order, got, want)
		}
	}
}

func TestIsMissing(t *testing.T) {
	for text, want := range map[string]bool{"—": true, "－": true, "$ -": true, "N/A": true, "#DIV/0!": true, "…": true, "0": false, "#12": false, "pending": false} {
		if IsMissing(text) != want {
			t.Errorf("IsMissing(%q) is %v", text, !want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"$(1,234.50)", "1億2,000万円", "1.5e-3", "令和元年5月1日", "31 Jan 2024 3:04 PM", "1/2/24"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ParseNumber(text, Comma)
		n, ok := ParseNumber(text, Point)
		if ok && (math.IsNaN(n.Value) || math.IsInf(n.Value, 0)) {
			t.Errorf("%q is %v", text, n.Value)
		}
		if plain, err := strconv.ParseFloat(text, 64); ok && err == nil && n.Unit == "" && plain != n.Value {
			t.Errorf("%q is %v, and to strconv %v", text, n.Value, plain)
		}
		for _, order := range Orders {
			if iso, ok := ParseDate(text, order); ok {
				if _, err := time.Parse(time.DateOnly, (iso + "-01")[:len(time.DateOnly)]); err != nil {
					t.Errorf("%q is %q: %v", text, iso, err)
				}
			}
		}
	})
}
