package quantity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// describe writes numbers with their sign, percent sign and first unit.
func describe(numbers []Number) string {
	var out []string
	for _, n := range numbers {
		text := map[Sign]string{Minus: "-", Plus: "+"}[n.Sign] + strconv.FormatFloat(n.Value, 'g', 12, 64)
		if n.Percent {
			text += "%"
		}
		if n.Form == Month {
			text += "月"
		}
		if n.Unit != nil {
			text += ":" + n.Unit[0].kind
		}
		out = append(out, text)
	}
	return strings.Join(out, " ")
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"1,200万と１２％":                     "12000000 12%",
		"12 million, $3.5bn, 40k":        "12000000 3500000000:USD 40000",
		"1億2,345万6789円と3万5千人":            "123456789:JPY 35000",
		"三千五百万、二〇二四年、十二":                 "35000000 2024 12",
		"1,234百万円、2.5兆、3割":               "1234000000:JPY 2.5e+12 30%",
		"千葉県の2020千葉大会":                   "2020",
		"1,2,3 and 1,2345 and .5":        "1 2 3 1 2345 0.5",
		"twenty-five per cent":           "25%",
		"two hundred and six million":    "206000000",
		"5 minutes, 7 km, 3 men":         "5:time 7:length 3",
		"12\u00a0percent":                "12%",
		"-5%, +3, △56, 10-12, -$4, $-6":  "-5% +3 -56 10 12 -4:USD -6:USD",
		"1.2e6, 3 × 10^-4, 2×10³, 10^6":  "1200000 0.0003 2000 1000000",
		"A$5, EUR7, 9 US dollars, 2 may": "5:AUD 7:EUR 9:USD 2",
		"May 2024, 2024-03-09, 2024年3月":  "5月 2024 2024 3月 9 2024 3月",
		"180 116 and 5 120,000":          "180116 5 120000",
	} {
		if got := describe(Find(text)); got != want {
			t.Errorf("Find(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestInCell(t *testing.T) {
	for text, want := range map[string]string{
		"(219,094)": "-219094",
		"$ (1.5)":   "-1.5:USD",
		"(3.2)%":    "-3.2%",
		"1.234,5":   "1234.5",
		"12,5 %":    "12.5%",
		"1 234,5":   "1234.5",
		"1,234":     "1234",
		"52 (3.1%)": "52 3.1%",
		"—":         "",
	} {
		if got := describe(InCell(text)); got != want {
			t.Errorf("InCell(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"(In millions, except per share)":             "[6] false",
		"Sales by type (inthousands):":                "[3] false",
		"2019 US$’000":                                "[3] false USD",
		"Total £m":                                    "[6] false GBP",
		"（単位：百万円、％）":                                  "[6] true JPY",
		"Diesel (MWh per employee)":                   "[] false energy",
		"sales_usd":                                   "[] false USD",
		"It rose ($5 million in 2018) in 千葉 (see it)": "[] false",
	} {
		note := NoteIn(text)
		got := fmt.Sprint(note.Scales, note.Percent)
		if note.Unit != nil {
			got += " " + note.Unit[0].kind
		}
		if got != want {
			t.Errorf("NoteIn(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestConversions(t *testing.T) {
	for _, n := range Find("1,024 3,600 1.609 2.54 0.4536 86,400 7") {
		if !IsConversion(n) {
			t.Errorf("%v is a conversion", n.Value)
		}
	}
	for _, n := range Find("1.7, 11, 92, 1,234") {
		if IsConversion(n) {
			t.Errorf("%v is no conversion", n.Value)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"1,200万", "１２．５％", "千葉", "1億2千万3", "ten to 12 million", "令和5年", "1914–18", "a dozen", "(in millions) 3", "v1.2.3", "\xff9", "1 234,5", "10^-3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		NoteIn(text)
		WholeNote(text)
		for numbers := range slices.Values([][]Number{Find(text), InCell(text)}) {
			end := 0
			for _, n := range numbers {
				if n.Start < end || n.End <= n.Start || n.End > len(text) || n.Value < 0 || n.Step <= 0 {
					t.Fatalf("after offset %d came %+v", end, n)
				}
				end = n.End
				if !n.RoundedFrom(Unhedged).Holds(n.Value) {
					t.Fatalf("%+v is no rounding of itself", n)
				}
			}
		}
	})
}
