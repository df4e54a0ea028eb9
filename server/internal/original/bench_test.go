package original

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/shared"
)

func BenchmarkPictureOfAFiling(b *testing.B) {
	content, err := os.ReadFile(shared.Path(b, "corpora", "filings", "pdf", "3M_2018_10K.pdf"))
	if err != nil {
		b.Fatal(err)
	}
	f := fileOf("filing.pdf", string(content))
	for b.Loop() {
		if _, err := f.picture(b.Context(), 60); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkViewOfACell(b *testing.B) {
	for _, rows := range []int{90_000, 900_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var csv strings.Builder
			csv.WriteString("Pier,Passengers\n")
			for i := range rows {
				fmt.Fprintf(&csv, "pier%d,%d\n", i, i)
			}
			f, place := fileOf("piers.csv", csv.String()), cell(80_002, "Passengers", "pier80000", "80000")
			for b.Loop() {
				if v, err := f.View(b.Context(), place, 0, AtPlace); err != nil || v.IsLost {
					b.Fatal("the cell was not found: ", err)
				}
			}
		})
	}
}
