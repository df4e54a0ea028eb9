package sourcelayout_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
)

func statement(t *testing.T) *document.Document {
	t.Helper()
	rows := [][]string{{"", "2023", "2024"}, {"Assets:"}, {"Cash", "10", "12"}, {"Stock", "870", "913"}}
	boxes := make([][]document.Box, len(rows))
	for r, row := range rows {
		for c := range row {
			left, top := 0.1+0.2*float32(c), 0.3+0.1*float32(r)
			boxes[r] = append(boxes[r], document.Box{Left: left, Top: top, Right: left + 0.15, Bottom: top + 0.05})
		}
	}
	var b document.Builder
	b.NewPage()
	b.Add(document.Block{Kind: document.KindHeading, Level: 1}, "Balance sheet")
	b.Add(document.Block{}, "(In millions)")
	b.AddTable(document.Block{}, document.Grid{Rows: rows, HeaderRows: 1, Boxes: boxes})
	b.Add(document.Block{Lines: []document.Line{
		{End: 11, Box: document.Box{Left: 0.1, Top: 0.8, Right: 0.9, Bottom: 0.82}},
		{End: 18, Box: document.Box{Left: 0.1, Top: 0.83, Right: 0.4, Bottom: 0.85}},
	}}, "Stock rose in May.")
	doc, err := b.Document()
	if err != nil {
		t.Fatal(err)
	}
	return &doc
}

func TestARowBringsWhatStandsOutsideItsPassage(t *testing.T) {
	doc := statement(t)
	span := document.Span{Start: strings.Index(doc.Pages[0], "| Stock"), End: len(doc.Pages[0])}
	passage := "a lead\n" + doc.Pages[0][span.Start:]
	layout := sourcelayout.Of(doc, 1, []string{passage}, []document.Span{span})

	stored, err := json.Marshal(layout)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"sections":[{"at":[0,7,28],"headings":["Balance sheet"]}],` +
		`"tables":[{"caption":"Balance sheet","unit":"(In millions)",` +
		`"columns":[{"box":[100,600,250,650]},{"header":"2023","box":[300,600,450,650]},{"header":"2024","box":[500,600,650,650]}],` +
		`"header_box":[100,300,650,350],"rows":[{"at":[0,7,28],"cells":["Stock","870","913"],"group":"Assets:","box":[100,600,650,650]}]}],` +
		`"lines":[{"at":[0,30,41],"box":[100,800,900,820]},{"at":[0,41,48],"box":[100,830,400,850]}]}`
	if string(stored) != want {
		t.Errorf("stored\n%s\nwant\n%s", stored, want)
	}
	var read shirabe.Layout
	if err := json.Unmarshal(stored, &read); err != nil || !reflect.DeepEqual(&read, layout) {
		t.Errorf("read back %+v, %v", read, err)
	}
}

func TestPassagesOutOfOrderMakeOneTable(t *testing.T) {
	doc := statement(t)
	text := doc.Pages[0]
	cut := strings.Index(text, "| Stock")
	spans := sourcelayout.Spans(text, 0, []string{text[:cut], "not there", text[cut:]})
	layout := sourcelayout.Of(doc, 1, []string{text[cut:], "not there", text[:cut]}, []document.Span{spans[2], spans[1], spans[0]})

	if len(layout.Tables) != 1 || len(layout.Tables[0].Rows) != 3 {
		t.Fatalf("tables are %+v, want one of three rows", layout.Tables)
	}
	table := layout.Tables[0]
	if last := table.Rows[2]; last.Cells[0] != "Stock" || last.At.Passage != 0 || last.Group != "" {
		t.Errorf("the last row is %+v", last)
	}
	if got, want := table.CellBox(1, 2), (shirabe.Box{Left: 500, Top: 500, Right: 650, Bottom: 550}); got != want {
		t.Errorf("the cell is at %v, want %v", got, want)
	}
}
