package ocr

import (
	"fmt"
	"image"
	"strings"
	"testing"
)

// hocrLine writes a line at the top of a page. Each word is its text, a colon and its confidence.
func hocrLine(words ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<span class='ocr_line' title="bbox 0 0 %d 40; baseline 0 -8; x_size 40">`, 200*len(words))
	for i, w := range words {
		letters, confidence, _ := strings.Cut(w, ":")
		fmt.Fprintf(&b, `<span class='ocrx_word' title='bbox %d 0 %d 40; x_wconf %s'>%s</span>`, 200*i, 200*i+150, confidence, letters)
	}
	return b.String() + "</span>"
}

func TestWhatIsKeptOfTwoReadings(t *testing.T) {
	for _, tt := range []struct{ name, english, japanese, want string }{
		{"Japanese taken for English", hocrLine("HIRO:40", "Atk:30"), hocrLine("出張の日当:90", "三千円:90"), "出張の日当 三千円"},
		{"Latin letters stay", hocrLine("Postage:70", "1,250:70"), hocrLine("Postage:95", "1.250:95"), "Postage 1,250"},
		{"comma confirmed", hocrLine("Ee:10", "4,820:90"), hocrLine("売上高:95", "4.820:95"), "売上高 4,820"},
		{"comma in doubt", hocrLine("Ee:10", "Ee:10"), hocrLine("売上高の合計は:95", "4.820:95"), "売上高の合計は 4.820[?]"},
		{"photograph", hocrLine("eee:20", "ooo:50", "ss:30"), "", ""},
	} {
		english, _ := parseHOCR([]byte(tt.english))
		japanese, _ := parseHOCR([]byte(tt.japanese))
		var got []string
		for _, l := range legible(mergeJapanese(english, japanese)) {
			for _, w := range l.words {
				got = append(got, w.text)
			}
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func FuzzHOCR(f *testing.F) {
	f.Add(hocrLine("Postage:90", "日当:90", "1,250:50"))
	f.Fuzz(func(t *testing.T, hocr string) {
		lines, _ := parseHOCR([]byte(hocr))
		if d := drawing(image.Rect(0, 0, 1000, 1000), DPI, legible(lines), nil); len(d.Glyphs) > len(hocr) {
			t.Errorf("%d bytes made %d glyphs", len(hocr), len(d.Glyphs))
		}
	})
}
