package passage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/document"
)

func report(t *testing.T) *document.Document {
	t.Helper()
	rows := [][]string{{"Route", "2023", "2024"}}
	for i := range 100 {
		rows = append(rows, []string{fmt.Sprintf("Route %d. Via the strait. Daily", i), "1,200", "1,350"})
	}
	var b document.Builder
	b.Add(document.Block{Kind: document.KindHeading, Level: 1}, "Annual report")
	b.Add(document.Block{Kind: document.KindHeading, Level: 2}, "Traffic")
	b.Add(document.Block{}, "(In thousands)")
	b.AddTable(document.Block{}, document.Grid{Caption: "Passengers by route", Rows: rows, HeaderRows: 1})
	b.Add(document.Block{Kind: document.KindHeading, Level: 2}, "Outlook")
	b.Add(document.Block{}, strings.Repeat("More boats are planned. ", 150))
	doc, err := b.Document()
	if err != nil {
		t.Fatal(err)
	}
	return &doc
}

func TestATableIsCutBetweenRowsAndEachPartCanBeRead(t *testing.T) {
	doc := report(t)
	var joined strings.Builder
	parts := 0
	for p := range All(doc) {
		joined.WriteString(p.Text)
		if !strings.Contains(p.Text, "1,350") {
			if p.Lead() != "" {
				t.Errorf("prose has the lead %q", p.Lead())
			}
			continue
		}
		parts++
		whole := p.Lead() + p.Text
		for _, want := range []string{"Passengers by route", "(In thousands)", "2024"} {
			if strings.Count(whole, want) != 1 {
				t.Errorf("%q is not once in:\n%s", want, whole)
			}
		}
		if strings.Count(p.Text, "Via the strait") != strings.Count(p.Text, "1,350 |") {
			t.Errorf("a row is cut in:\n%s", p.Text)
		}
		if got := p.Headings(); !slices.Contains(got, "Traffic") || !slices.Contains(got, "Passengers by route") {
			t.Errorf("it is filed under %q", got)
		}
	}
	if joined.String() != doc.Pages[0] || parts < 4 {
		t.Errorf("the passages, %d of them in the table, do not add up to the page", parts)
	}
}

func TestAHeaderStaysWithItsFirstRow(t *testing.T) {
	row := []string{strings.Repeat("Route ", 30), "1,200"}
	for words := 1; words < 300; words += 7 {
		var b document.Builder
		b.Add(document.Block{}, strings.Repeat("boats ", words))
		b.AddTable(document.Block{}, document.Grid{Rows: [][]string{{strings.Repeat("Name ", 60), "Riders"}, row, row, row}, HeaderRows: 1})
		doc, err := b.Document()
		if err != nil {
			t.Fatal(err)
		}
		for p := range All(&doc) {
			if strings.Contains(p.Text, "Riders") && !strings.Contains(p.Text, "1,200") {
				t.Errorf("after %d words, a header has no row:\n%s", words, p.Text)
			}
		}
	}
}
