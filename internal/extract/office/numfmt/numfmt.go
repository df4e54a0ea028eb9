// Package numfmt shows a spreadsheet's numbers as its format codes say, so that
// 45383 reads as 2024/4/1 and 0.125 as 12.5%.
//
// Codes with fractions or conditions give the plain number, which is never wrong.
package numfmt

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Format is a parsed format code. The zero Format is General.
type Format struct {
	sections []section // for positive numbers, negative numbers and zero
}

type section struct {
	tokens []token
	isDate bool
}

// A token has text to show, a lower-case code such as "yyyy", or both, for marks
// such as "." that are text in a date and code in a number.
type token struct{ text, code string }

// Builtin returns a format that a workbook refers to by number alone. Dates
// whose order depends on the reader's locale are shown year first.
func Builtin(id int) Format {
	switch id {
	case 14, 30:
		return Parse("yyyy-mm-dd")
	case 27, 36, 50, 57:
		return Parse("ge.m.d")
	case 28, 29, 51, 54, 58:
		return Parse("ggge年m月d日")
	case 34, 52, 55:
		return Parse("yyyy年m月")
	case 35, 53, 56:
		return Parse("m月d日")
	case 3, 5, 6, 37, 38, 41, 42:
		return Parse("#,##0")
	case 4, 7, 8, 39, 40, 43, 44:
		return Parse("#,##0.00")
	}
	return Parse(map[int]string{
		1: "0", 2: "0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00",
		15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM",
		20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 31: "yyyy年m月d日", 32: "h時mm分", 33: "h時mm分ss秒",
		45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "0.0E+0",
	}[id])
}

var lexer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|general|g/標準|am/pm|e[+-]0+|y+|m+|d+|h+|s+|g+|e+|a{3,4}|.`)
})

// Parse reads a format code, such as `#,##0"円"` or `yyyy/m/d`.
func Parse(code string) Format {
	const maxCode = 1024 // Excel allows 255 characters
	if code == "" || len(code) > maxCode {
		return Format{}
	}
	sections := []section{{}}
	for _, text := range lexer().FindAllString(code, -1) {
		s := &sections[len(sections)-1]
		lower := strings.ToLower(text)
		t := token{text: text}
		switch first := lower[0]; {
		case text == ";":
			sections = append(sections, section{})
			continue
		case lower == "general" || lower == "g/標準" || lower == "@":
			t = token{code: "general"}
		case first == '"':
			t.text = strings.Trim(text, `"`)
		case first == '\\':
			t.text = text[1:]
		case first == '_' || first == '*': // padding
			continue
		case strings.HasPrefix(text, "[$"): // a currency sign and a locale
			t.text, _, _ = strings.Cut(strings.TrimSuffix(text[2:], "]"), "-")
		case first == '[' && strings.ContainsAny(text, "<=>"):
			return Format{}
		case first == '[' && len(lower) > 2 && strings.Trim(lower[1:len(lower)-1], "hms") == "": // elapsed time
			t, s.isDate = token{code: lower[:2]}, true
		case first == '[': // a colour
			continue
		case strings.HasPrefix(lower, "e+") || strings.HasPrefix(lower, "e-") || len(text) == 1 && strings.ContainsAny(text, "0#?.,%/"):
			t.code = lower
		case strings.IndexByte("ymdhsge", first) >= 0 || first == 'a' && len(text) > 1:
			t, s.isDate = token{code: lower}, true
		}
		s.tokens = append(s.tokens, t)
	}
	return Format{sections}
}

// Apply returns n as the format shows it. With from1904, dates count from 1904,
// as in workbooks from old Macs.
func (f Format) Apply(n float64, from1904 bool) string {
	if len(f.sections) == 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return general(n)
	}
	s, sign := f.sections[0], ""
	switch {
	case n < 0 && len(f.sections) > 1:
		s = f.sections[1]
		if !s.marksNegative() { // a colour is lost in text
			sign = "-"
		}
	case n < 0:
		sign = "-"
	case n == 0 && len(f.sections) > 2:
		s = f.sections[2]
	}
	switch {
	case s.isDate && n >= 0 && n < lastDay:
		return strings.TrimSpace(s.date(n, from1904))
	case s.isDate || s.has("/"):
		return general(n)
	}
	text := strings.TrimSpace(s.number(math.Abs(n)))
	if text == "" {
		return ""
	}
	return sign + text
}

// Alters reports whether the format shows n rounded or scaled, so that the number
// cannot be had back from its text.
func (f Format) Alters(n float64) bool {
	if len(f.sections) == 0 || f.sections[0].isDate || f.sections[0].has("general") {
		return false
	}
	l := f.sections[0].layout()
	return l.scale != 0 || l.rounds(n)
}

// Rounds reports whether the format may leave out digits of n. It shows 0.12 whole as 12%.
func (f Format) Rounds(n float64) bool { return f.Alters(n) && f.sections[0].layout().rounds(n) }

func (l layout) rounds(n float64) bool {
	units := n * math.Pow10(l.scale+l.decimals)
	return l.scientific || math.Abs(units-math.Round(units)) > 1e-14*math.Abs(units)
}

// Plain returns n as a cell with no format shows it.
func Plain(n float64) string { return general(n) }

// HidesAll reports whether the format shows nothing of a number or a text, as ";;;" does.
func (f Format) HidesAll() bool {
	return len(f.sections) == 4 && !slices.ContainsFunc(f.sections, func(s section) bool { return len(s.tokens) > 0 })
}

func (s section) has(code string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.code == code })
}

func (s section) marksNegative() bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return strings.ContainsAny(t.text, "-−－(（▲△▼") })
}

// general keeps the 15 digits that a spreadsheet does, so 0.1+0.2 is 0.3.
func general(n float64) string {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 14, 64), 64)
	if size := math.Abs(n); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(n, 'E', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
