package document

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func build(t testing.TB, add func(b *Builder)) Document {
	t.Helper()
	var b Builder
	add(&b)
	doc, err := b.Document()
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func tableOf(t testing.TB, grid Grid) (Document, *Table) {
	t.Helper()
	doc := build(t, func(b *Builder) { b.AddTable(Block{}, grid) })
	return doc, doc.Blocks[len(doc.Blocks)-1].Table
}

func heading(level int) Block { return Block{Kind: KindHeading, Level: level} }

func TestHeadingsReachAcrossPages(t *testing.T) {
	doc := build(t, func(b *Builder) {
		b.NewPage()
		b.Add(heading(1), "Rules")
		b.Add(heading(2), "Old")
		b.Add(heading(2), Link("Travel", "https://a.test/"))
		b.NewPage()
		b.NewPage()
		b.Add(Block{Kind: KindItem}, "- one")
		b.Add(Block{Kind: KindItem}, "- two")
		b.AddUnread("a chart was not read")
	})
	if want := "- one\n- two\n\n[a chart was not read]"; len(doc.Pages) != 3 || doc.Pages[2] != want {
		t.Fatalf("got %q", doc.Pages)
	}
	place, _ := doc.At(3, 8)
	block := doc.Blocks[place.Block]
	if got := doc.Headings(block); doc.Text(block) != "- two" || !slices.Equal(got, []string{"Rules", "Travel"}) {
		t.Errorf("%q stands under %q", doc.Text(block), got)
	}
	if _, ok := doc.At(3, 5); ok {
		t.Error("the line end between two items is in a block")
	}
	if doc.Unread != "a chart was not read" {
		t.Errorf("Unread is %q", doc.Unread)
	}
}

func TestSheet(t *testing.T) {
	doc, table := tableOf(t, Grid{
		Sheet:         "Limits",
		Rows:          [][]string{{"", "Grade", "", "Trip", "Limit"}, {}, {"", "Director", "", "a|b", "12%"}, {"", "", "", "Abroad"}},
		RowNumbers:    []int{2, 3, 7, 8},
		HeaderRows:    1,
		Merges:        []Merge{{Row: 2, Column: 1, Rows: 2, Columns: 2}},
		HiddenRows:    []int{3},
		HiddenColumns: []int{4},
		Numbers:       []Number{{Row: 2, Column: 4, Value: 0.1 + 0.0234}},
	})
	want := "| Grade | Trip | Limit |\n| --- | --- | --- |\n| Director | a\\|b | 12% |\n| Director | Abroad |  | [hidden row]"
	if doc.Pages[0] != want {
		t.Fatalf("got\n%s", doc.Pages[0])
	}
	if got := table.Address(1, 2); got != "E7" {
		t.Errorf("the address is %s, want E7", got)
	}
	if got := table.Cell(1, 2).Exact; got != "0.1234" {
		t.Errorf("the stored number is %q", got)
	}
	if table.Cell(1, 0).Repeat || !table.Cell(2, 0).Repeat {
		t.Error("only the covered cell should be a repeat")
	}
	if !table.Row(2).Hidden || !table.ColumnHidden(2) || table.ColumnHidden(1) {
		t.Error("the last row and column should be hidden")
	}
	if span := table.HeaderSpan(); !strings.HasSuffix(doc.Pages[0][span.Start:span.End], "--- |\n") {
		t.Errorf("the header is at %v", span)
	}
}

func TestRewrittenReachesCellsAndLeavesTheOriginal(t *testing.T) {
	doc, table := tableOf(t, Grid{Caption: "key", Rows: [][]string{{"a", "key"}}})
	masked := doc.Rewritten(strings.NewReplacer("key", "***").Replace).Blocks[1].Table
	if masked.Caption != "***" || masked.Cell(0, 1).Text != "***" || table.Cell(0, 1).Text != "key" {
		t.Errorf("got %q and %q from %q", masked.Caption, masked.Values(0), table.Values(0))
	}
}

func TestBoxes(t *testing.T) {
	first, second, cell := Box{0, 0, 1, .1}, Box{0, .1, 1, .2}, Box{.5, .5, .6, .6}
	doc := build(t, func(b *Builder) {
		b.Add(Block{Kind: KindHeading, Lines: []Line{{4, first}, {7, second}}}, "one two")
		b.AddTable(Block{}, Grid{Rows: [][]string{{"a", "913"}}, Boxes: [][]Box{{first, cell}}})
	})
	for word, want := range map[string]Box{"one": first, "two": second, "913": cell} {
		start := strings.Index(doc.Pages[0], word)
		if got := doc.Boxes(1, Span{start, start + len(word)}); !slices.Equal(got, []Box{want}) {
			t.Errorf("%s is at %v, want %v", word, got, want)
		}
	}
}

func TestCaptionAndUnit(t *testing.T) {
	for _, tt := range []struct{ above, corner, column, caption, unit string }{
		{"Balance sheet\n(In millions, except per share)", "", "2024", "Balance sheet", "(In millions, except per share)"},
		{"売上高\n（単位：百万円）", "", "2024", "売上高", "（単位：百万円）"},
		{"Leases were as follows, in thousands:", "", "2024", "Leases were as follows, in thousands:", "in thousands"},
		{"Debt", "(Millions)", "2024", "Debt", "(Millions)"},
		{"It reaches millions of homes.", "", "Sales (millions)", "It reaches millions of homes.", ""},
	} {
		doc := build(t, func(b *Builder) {
			b.NewPage()
			for line := range strings.SplitSeq(tt.above, "\n") {
				b.Add(Block{}, line)
			}
			b.AddTable(Block{}, Grid{Rows: [][]string{{tt.corner, tt.column}, {"a", "1"}}, HeaderRows: 1})
			b.NewPage()
			b.AddTable(Block{}, Grid{Rows: [][]string{{"b", "2"}}, Continues: true})
		})
		for _, b := range doc.Blocks[len(doc.Blocks)-2:] {
			if b.Table.Caption != tt.caption || b.Table.Unit != tt.unit {
				t.Errorf("under %q, page %d has the caption %q and the unit %q", tt.above, b.Page, b.Table.Caption, b.Table.Unit)
			}
		}
	}
}

func TestJoin(t *testing.T) {
	for want, runs := range map[string][]Run{
		"within ~~30~~45 days": {{"within ", 0}, {"3", Struck}, {"0", Struck}, {"45 days", 0}},
		"a ~~b~~ c":            {{"a", 0}, {" b ", Struck}, {"c", 0}},
		"10^6 cells":           {{"10", 0}, {"6", Raised}, {" cells", 0}},
		"10^−3":                {{"10", 0}, {"−3", Raised}},
		"2^(n+1)":              {{"2", 0}, {"n+1", Raised}},
		"^(14)C":               {{"14", Raised}, {"C", 0}},
		"120^(1)":              {{"120", 0}, {"(1)", Raised}},
		"21st, Acme®":          {{"21", 0}, {"st", Raised}, {", Acme", 0}, {"®", Raised}},
		"H2O":                  {{"H", 0}, {"2", Lowered}, {"O", 0}},
		"101_2":                {{"101", 0}, {"2", Lowered}},
		"log_(2)8":             {{"log", 0}, {"2", Lowered}, {"8", 0}},
		"[hidden: 9]100":       {{"9", Hidden}, {"100", 0}},
	} {
		if got := Join(runs); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInForce(t *testing.T) {
	for text, want := range map[string]string{
		"~~30~~45 days":               "45 days",
		"~~9~17~~10~18":               "10~18",
		"[hidden: 9]100":              "100",
		"[1,200](https://a.test/) kg": "1,200 kg",
		"f[i](x) ~~ 3":                "f[i](x) ~~ 3",
	} {
		if got := InForce(text); got != want {
			t.Errorf("InForce(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMergesCannotAskForEndlessText(t *testing.T) {
	grid := Grid{Rows: [][]string{{strings.Repeat("x", 1<<20), "a"}}, Merges: []Merge{{Rows: 1000, Columns: 1}}}
	for range 999 {
		grid.Rows = append(grid.Rows, []string{"", "a"})
	}
	var b Builder
	b.AddTable(Block{}, grid)
	if _, err := b.Document(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	doc, _ := tableOf(t, Grid{Rows: [][]string{{"a", "b"}}})
	data, err := Encode(doc)
	if err != nil {
		t.Fatal(err)
	}
	for i := range data {
		changed := slices.Clone(data)
		changed[i]++
		for _, bad := range [][]byte{changed, data[:i]} {
			if _, err := Decode(bad); !errors.Is(err, ErrStale) {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

// FuzzCells checks that each cell comes back as it went in, is found from its
// place in the text, and survives being moved to another page and kept on disk.
func FuzzCells(f *testing.F) {
	f.Add("a,b\n1,|\n,日本\\")
	f.Add(`\|,"x"`)
	f.Fuzz(func(t *testing.T, text string) {
		var grid Grid
		var want []string
		for line := range strings.Lines(strings.ToValidUTF8(text, "")) {
			row := strings.Split(line, ",")
			grid.Rows = append(grid.Rows, row)
			for _, cell := range row {
				if OneLine(cell) != "" {
					want = append(want, OneLine(cell))
				}
			}
		}
		if len(want) == 0 {
			return
		}
		alone, _ := tableOf(t, grid)
		moved := build(t, func(b *Builder) {
			b.Add(heading(1), "Moved")
			b.AddPage(alone, 1)
		})
		data, err := Encode(moved)
		if err != nil {
			t.Fatal(err)
		}
		doc, err := Decode(data)
		if err != nil || !reflect.DeepEqual(doc, moved) {
			t.Fatalf("decoded as %+v, %v", doc, err)
		}
		var got []string
		for cell := range doc.Blocks[1].Table.CellsIn(doc.Blocks[1].Span) {
			got = append(got, cell.Text)
			if place, _ := doc.At(1, cell.Span.Start); place != (Place{1, cell.Row, cell.Column}) {
				t.Errorf("%+v is found at %+v", cell, place)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkLargeSheet(b *testing.B) {
	grid := Grid{Sheet: "Sales", HeaderRows: 1}
	for r := range 200_000 {
		row := make([]string, 10)
		for c := range row {
			row[c] = strconv.Itoa(r * (c + 1))
		}
		grid.Rows = append(grid.Rows, row)
		grid.RowNumbers = append(grid.RowNumbers, r+1)
	}
	doc, _ := tableOf(b, grid)
	data, _ := Encode(doc)
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			tableOf(b, grid)
		}
		b.ReportMetric(float64(len(doc.Pages[0]))/1e6, "text-MB")
		b.ReportMetric(float64(doc.Size())/1e6, "memory-MB")
		b.ReportMetric(float64(len(data))/1e6, "disk-MB")
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			if _, err := Decode(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}
