package numfmt

import (
	"testing"
	"unicode/utf8"
)

var cases = []struct {
	code string
	n    float64
	want string
}{
	{"General", 0.30000000000000004, "0.3"},
	{"", 1234567890123, "1234567890123"},
	{`G/標準"人"`, 12, "12人"},
	{"0.00", 1.005, "1.01"},
	{"0", 2.5, "3"},
	{"#,##0", -1234567.8, "-1,234,568"},
	{"0.0%", 0.125, "12.5%"},
	{"0.0#", 1.5, "1.5"},
	{"0.00E+00", 12345, "1.23E+04"},
	{"000-0000", 600001, "060-0001"},
	{`#,##0,"千円"`, 1200400, "1,200千円"},
	{`0.0,,"M"`, 1250000, "1.3M"},
	{`#,##0;"▲"#,##0`, -1200, "▲1,200"},
	{`#,##0_ ;[Red]#,##0`, -1200, "-1,200"},
	{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_)`, -5, "$(5.00)"},
	{`#,##0;-#,##0;"-"`, 0, "-"},
	{`[$¥-411]#,##0`, 1200, "¥1,200"},
	{"# ?/?", 1.5, "1.5"},
	{`[>100]0,"k";0`, 1500, "1500"},
	{"yyyy/m/d;@", 45383, "2024/4/1"},
	{"dd.mm.yy hh:mm:ss", 45383.75, "01.04.24 18:00:00"},
	{"d-mmm-yy h:mm AM/PM", 45383.5, "1-Apr-24 12:00 PM"},
	{`[$-411]ggge"年"m"月"d"日"(aaa)`, 45383, "令和6年4月1日(月)"},
	{"ge.m.d", 43585, "H31.4.30"},
	{"[h]:mm", 1.5, "36:00"},
	{"mm:ss.0", 61.5 / 86400, "01:01.5"},
	{"yyyy-mm-dd", 1, "1900-01-01"},
	{"yyyy-mm-dd", -1, "-1"},
}

func TestApply(t *testing.T) {
	for _, tt := range cases {
		if got := Parse(tt.code).Apply(tt.n, false); got != tt.want {
			t.Errorf("%v as %s is %q, want %q", tt.n, tt.code, got, tt.want)
		}
	}
	if got, want := Builtin(14).Apply(43921, true), "2024-04-01"; got != want {
		t.Errorf("counting from 1904 gave %q, want %q", got, want)
	}
}

func FuzzApply(f *testing.F) {
	for _, tt := range cases {
		f.Add(tt.code, tt.n)
	}
	f.Fuzz(func(t *testing.T, code string, n float64) {
		if got := Parse(code).Apply(n, false); utf8.ValidString(code) && !utf8.ValidString(got) {
			t.Fatalf("%v as %q is %q", n, code, got)
		}
	})
}

func TestAPercentageIsRoundedOnlyIfItLosesDigits(t *testing.T) {
	if percent := Parse("0%"); percent.Rounds(0.12) || !percent.Rounds(0.1234) {
		t.Errorf("0.12 is rounded: %t; 0.1234 is: %t", percent.Rounds(0.12), percent.Rounds(0.1234))
	}
}
