package layout

import (
	"fmt"
	"strings"
	"testing"
)

// The size in points of a character of a sketch, and the distance between its lines.
const sketchWidth, sketchSize, sketchPitch = 3.5, 10, 12

// sketch returns the page that text depicts. Each ─ and │ is a piece of a rule, and
// ┼ is both. A line with nothing but those takes little room. A line that begins
// with ! is bold, and one that begins with # is large too.
func sketch(text string) Drawing {
	d := Drawing{Width: 600, Height: 800}
	y := 20.0
	for row := range strings.SplitSeq(strings.TrimPrefix(text, "\n"), "\n") {
		scale, height := 1.0, float64(sketchPitch)
		if strings.HasPrefix(row, "#") {
			scale, height = 1.5, 1.5*height
		}
		bold := strings.HasPrefix(row, "!") || strings.HasPrefix(row, "#")
		row = strings.TrimLeft(row, "!#")
		if strings.ContainsAny(row, "─┼") && strings.Trim(row, "─│┼ ") == "" {
			height = 4
		}
		x, spaced := 50.0, false
		for _, c := range row {
			box := Box{x, y, x + scale*sketchWidth, y + height}
			if c == '─' || c == '┼' {
				d.Rules = append(d.Rules, Box{box.Left, box.centreY(), box.Right, box.centreY()})
			}
			if c == '│' || c == '┼' {
				d.Rules = append(d.Rules, Box{box.centreX(), box.Top, box.centreX(), box.Bottom})
			}
			if !strings.ContainsRune("─│┼ ", c) {
				box.Top, box.Bottom = y+1, y+1+scale*sketchSize
				d.Glyphs = append(d.Glyphs, Glyph{Box: box, Rune: c, Spaced: spaced, Bold: bold})
			}
			x, spaced = box.Right, c == ' '
		}
		y += height
	}
	return d
}

func analyse(t testing.TB, drawings ...Drawing) []*Page {
	t.Helper()
	var pages []*Page
	for _, d := range drawings {
		page, err := Analyse(t.Context(), d)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, &page)
	}
	Join(pages)
	return pages
}

// describe writes a block to a line, and a table with a row to a line. A row of the
// header ends with =, and a merged cell says how many rows and columns it covers.
func describe(page *Page) string {
	marks := map[Kind]string{KindItem: "item: ", KindCaption: "caption: ", KindPicture: "picture", KindNote: "note: ", KindMargin: "margin: "}
	var lines []string
	for _, b := range page.Blocks {
		switch b.Kind {
		case KindHeading:
			lines = append(lines, strings.Repeat("#", b.Level)+" "+plain(b.Lines))
		case KindTable:
			lines = append(lines, describeTable(b.Table)...)
		default:
			lines = append(lines, marks[b.Kind]+plain(b.Lines))
		}
	}
	return strings.Join(lines, "\n")
}

func describeTable(table *Table) []string {
	var lines []string
	for r, row := range table.Rows {
		cells := rowText(row)
		for c, cell := range row {
			if cell.Down+cell.Across > 0 {
				cells[c] += fmt.Sprintf("<%dx%d>", cell.Down+1, cell.Across+1)
			}
		}
		line := "|" + strings.Join(cells, "|") + "|"
		if r < table.HeaderRows {
			line += "="
		}
		lines = append(lines, line)
	}
	return lines
}

func wantPage(t *testing.T, page *Page, want string) {
	t.Helper()
	if got, want := describe(page), strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\n\nwant\n%s", got, want)
	}
}

type sketchTest struct{ name, page, want string }

func runSketches(t *testing.T, tests []sketchTest) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { wantPage(t, analyse(t, sketch(tt.page))[0], tt.want) })
	}
}
