package document_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

func Example() {
	var b document.Builder
	b.NewPage()
	b.Add(document.Block{Kind: document.KindHeading, Level: 1}, "Results")
	b.Add(document.Block{}, "(In millions)")
	b.AddTable(document.Block{}, document.Grid{
		Rows:       [][]string{{"", "Year"}, {"", "2023", "2024"}, {"Sales", "870", "913"}},
		HeaderRows: 2,
		Merges:     []document.Merge{{Row: 0, Column: 1, Rows: 1, Columns: 2}},
	})
	doc, err := b.Document()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doc.Pages[0])

	place, _ := doc.At(1, strings.Index(doc.Pages[0], "913"))
	block := doc.Blocks[place.Block]
	table := block.Table
	fmt.Println(doc.Headings(block), table.Cell(place.Row, 0).Value, table.Header(place.Column), table.Unit)
	// Output:
	// # Results
	//
	// (In millions)
	//
	// |  | Year | Year |
	// | --- | --- | --- |
	// |  | 2023 | 2024 |
	// | Sales | 870 | 913 |
	// [Results] Sales Year 2024 (In millions)
}
