package check

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"1,200万と１２％":                  "12000000 12%",
		"12 million, $3.5bn, 40k":     "12000000 3500000000 40000",
		"1億2,345万6789円と3万5千人":         "123456789 35000",
		"三千五百万、二〇二四年、十二":              "35000000 2024 12",
		"1,234百万円、2.5兆、3割":            "1234000000 2500000000000 30%",
		"千葉県の2020千葉大会":                "2020",
		"1,2,3 and 1,2345 and .5":     "1 2 3 1 2345 1/2",
		"twenty-five per cent":        "25%",
		"two hundred and six million": "206000000",
		"5 minutes, 7 km, 3 men":      "5 7 3",
		"12\u00a0percent":             "12%",
	} {
		var got []string
		for _, n := range numbers(text) {
			got = append(got, n.value.RatString())
			if n.percent {
				got[len(got)-1] += "%"
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("numbers(%q) = %v, want %s", text, got, want)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"1,200万", "１２．５％", "千葉", "1億2千万3", "ten to 12 million", "令和5年", "1914–18", "a dozen", "(in millions) 3", "v1.2.3", "\xff9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end, stated := 0, amountsIn(text)
		for _, n := range numbers(text) {
			if n.start < end || n.end <= n.start || n.end > len(text) || n.value.Sign() < 0 || n.step.Sign() <= 0 {
				t.Fatalf("after offset %d came %+v", end, n)
			}
			end = n.end
			if withoutMarkup(text) == text && !stated.state(figure{values: n.readings()}) {
				t.Fatalf("%q is not found in its own text", text[n.start:n.end])
			}
		}
	})
}

func TestIndexAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := &folded{text: make([]byte, 4*scanBelow)}
	for i := range f.text {
		f.text[i] = "ab"[random.IntN(2)]
	}
	for range 500 {
		at, from := random.IntN(len(f.text)-40), random.IntN(scanBelow)
		needle, to := f.text[at:at+12+random.IntN(12)], len(f.text)-random.IntN(scanBelow)
		want := bytes.Index(f.text[from:to], needle)
		if want >= 0 {
			want += from
		}
		if got := f.index(needle, from, to); got != want {
			t.Fatalf("index(%s, %d, %d) = %d, want %d", needle, from, to, got, want)
		}
	}
}
