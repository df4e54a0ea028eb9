package extract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

const benchLine = "The committee reviewed the quarterly figures and found that costs had risen by 12 percent."

func benchmarkRead(b *testing.B, name, data string, opts Options) {
	b.Run(name, func(b *testing.B) {
		read(b, data, opts) // loads what is loaded on first use
		b.SetBytes(int64(len(data)))
		b.ReportAllocs()
		for b.Loop() {
			read(b, data, opts)
		}
	})
}

func BenchmarkText(b *testing.B) {
	benchmarkRead(b, "4KB", strings.Repeat(benchLine+"\n", 45), Options{Name: "a.txt"})
}

func BenchmarkHTML(b *testing.B) {
	section := `<section><h2>Results</h2>` + paragraphs(`<a href="/a">result</a>`, 5) + `<table><tr><th>a<th>b<tr><td>1<td>2</table></section>`
	for _, size := range []int{500_000, 5_000_000} {
		benchmarkRead(b, fmt.Sprint(size/1000, "KB"), strings.Repeat(section, size/len(section)), webPage())
	}
}

func BenchmarkPDF(b *testing.B) {
	page := pdftest.Lines(slices.Repeat([]string{benchLine}, 40)...)
	for _, pages := range []int{1, 50, 500} {
		benchmarkRead(b, fmt.Sprint(pages, "pages"), string(pdftest.Pages(slices.Repeat([]string{page}, pages)...)), Options{})
	}
}

func BenchmarkXLSX(b *testing.B) {
	for _, rows := range []int{5000, 50_000} {
		var sheet strings.Builder
		for i := range rows {
			sheet.WriteString("<row>" + strings.Repeat(fmt.Sprintf(`<c t="s"><v>0</v></c><c s="2"><v>%d</v></c>`, i), 5) + "</row>")
		}
		benchmarkRead(b, fmt.Sprint(rows, "rows"), makeXLSX(b, sheet.String(), "<t>経費</t>"), Options{})
	}
}

func BenchmarkCSV(b *testing.B) {
	for _, rows := range []int{20_000, 200_000} {
		benchmarkRead(b, fmt.Sprint(rows, "rows"), strings.Repeat(strings.Repeat("経費,1200,", 4)+"経費,1200\n", rows), Options{Name: "a.csv"})
	}
}

func BenchmarkDOCX(b *testing.B) {
	for _, count := range []int{5000, 50_000} {
		benchmarkRead(b, fmt.Sprint(count, "paragraphs"), makeDOCX(b, strings.Repeat(para("", run(benchLine)), count), ""), Options{})
	}
}
