package query

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/document"
)

type example struct {
	name, table, sql, rows string
	warnings               []string
}

func tryExamples(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) { want(t, csv(e.table), e.sql, e.rows, e.warnings...) })
	}
}

func warns(phrases ...string) []string { return phrases }

const sumOfN, everyN = "SELECT sum(n) FROM t", "SELECT n FROM t"

func TestColumnsAreTypedAsPeopleWriteThem(t *testing.T) {
	tryExamples(t, []example{
		{"accounts", "a|n;x|1,234;y|(56);z|△56;w|¥1,000", everyN, "1234;-56;-56;1000", nil},
		{"percentages", "a|n;x|12%;y|0.5%", everyN, "0.12;0.005", warns("12% is 0.12")},
		{"a decimal comma", "a|n;x|1.234,5;y|2.000", everyN, "1234.5;2000", nil},
		{"a decimal comma that only another column proves", "a|m|n;x|1,5|1.200;y|2,5|3", everyN, "1200;3", warns(`"1.200" is read as 1200`)},
		{"a measure", "a|n;x|5 kg;y|7 kg;z|300 g", sumOfN, "12", warns(`line 5 "300 g"`)},
		{"cells that are no number", "a|n;x|5;y|about 12;z|#REF!;w|;v|7", sumOfN, "12", warns(`2 cells that could not be read as a number (line 4 "about 12", line 5 "#REF!")`)},
		{"a bad cell in a column that is not read", "m|n;?|5;1|7;3|9", sumOfN, "21", nil},
		{"dashes", "a|m|n;x|—|5;y|4|$ -;z|9|7", "SELECT sum(m + n), sum(n) FROM t", "16,12", warns("2 cells with only a dash")},
		{"currencies", "a|n;x|$5;y|€7", sumOfN, "12", warns("mixes figures in $, €")},
		{"codes", "a|n;x|007;y|120", everyN, "007;120", nil},
		{"long codes", "a|n;x|4111111111111111111;y|4111111111111111112", "SELECT count(DISTINCT n) FROM t", "2", nil},
		{"figures among words", "a|n;x|1,234;y|soon;z|later", "SELECT sum(to_number(n)) FROM t", "1234", warns("it is text")},
		{"whole numbers divide", "a|m|n;x|7|2;y|9|4", "SELECT m / n FROM t", "3.5;2.25", nil},
		{"eras", "a|n;x|令和6年4月1日;y|H31.4.30;z|未定", everyN, "2024-04-01;2019-04-30;NULL", warns(`as a date (line 5 "未定")`)},
		{"day first", "a|n;x|01/02/2024;y|31/01/2024", everyN, "2024-02-01;2024-01-31", nil},
		{"month first", "a|n;x|01/02/2024;y|1/31/2024", everyN, "2024-01-02;2024-01-31", nil},
		{"either first", "a|n;x|01/02/2024;y|03/02/2024", "SELECT n, to_date(n, 'dmy') FROM t LIMIT 1", "01/02/2024,2024-02-01", warns("left as text")},
		{"times", "a|n;x|2024/1/31 9:30", everyN, "2024-01-31 09:30:00", warns("times of day")},
		{"serial dates", "a|Order date|Sales to date;x|45322|45322", `SELECT "order date", "sales to date" FROM t`, "2024-01-31,45322", warns("read as dates")},
		{"booleans", "a|n;x|TRUE;y|false;z|True", "SELECT sum(n), sum(n = 'true'), sum(n = true), sum(NOT n) FROM t", "2,2,2,1", nil},
		{"accents", "n|m;Cafe\u0301|1;Café\u00a0|5", "SELECT n, count(*) FROM t GROUP BY 1", "Café,2", nil},
		{"spellings", "n|m;East|1;EAST|5", "SELECT count(*) FROM t WHERE n = 'East'", "1", warns(`"East" and "EAST"`)},
	})
}

func TestHeaders(t *testing.T) {
	tryExamples(t, []example{
		{"a title", "Sales;;a|b|n;x|p|5;y|q|7", sumOfN, "12", warns("line 4 is the header")},
		{"units", "a|n;|(kg);x|5;y|7", sumOfN, "12", warns("header goes on to line 3", `"(kg)"`)},
		{"years", "|Year ended|Year ended;|2024|2023;x|5|1;y|7|3", `SELECT label, "2024" FROM t`, "x,5;y,7", warns("header goes on")},
		{"groups", "|2024||2023|;a|men|women|men|women;x|5|1|2|9", `SELECT "2023 women" FROM t`, "9", warns("header")},
		{"a label merged downwards", "a|||2024|;a|men|women|men|women;x|5|1|2|9", `SELECT men, "2024 men" FROM t`, "5,2", warns("header")},
		{"a year without its quotes", "a|2024;x|5;y|7", "SELECT sum(2024) FROM t", "4048", warns(`write "2024"`)},
		{"a bad figure in the first row", "a|n;x|pending;y|5;z|7", "SELECT count(*), sum(n) FROM t", "3,12", warns(`"pending"`)},
		{"a column of years", "year|n;2023|;2024|7;2025|9", "SELECT count(*) FROM t", "3", nil},
		{"none", "x|5;y|7;z|20", "SELECT sum(column_2) FROM t", "32", warns("no header")},
		{"years with footnotes", "|2024^(1)|2023*;x|5|1;y|7|3", "SELECT count(*) FROM t", "2", nil},
		{"shorter than the rows", "a|n;x|5|late;y|7|late;z|20|late", sumOfN, "32", warns("is the header", "fewer cells")},
		{"a scale", "size|10|20;x|5|7", `SELECT "20" FROM t`, "7", warns("read as the header")},
		{"one name twice", "a|a|n|is_total;x|y|5|z", "SELECT a_2, is_total_2, is_total FROM t_all", "y,z,0", nil},
		{"repeated, and a note", "a|n;x|5;a|n;y|7;Source: us", "SELECT count(*), sum(n) FROM t", "2,12", warns("2 rows of notes or repeated headers")},
		{"no rows", "a|n", "SELECT count(*), sum(n) FROM t", "0,NULL", nil},
		{"a blank row before a bad figure", "a|n;x|5;;y|soon;z|7", sumOfN, "12", warns(`"soon"`)},
		{"two tables", "a|n;x|5;y|7;;Costs;b|m;p|100;q|250", "SELECT (SELECT sum(n) FROM t_1), sum(m) FROM t_2", "12,350", nil},
	})
}

func TestTotalRows(t *testing.T) {
	const left, kept = "leaves out", "may add up other rows"
	tryExamples(t, []example{
		{"at the end", "a|n;x|5;y|7;Total|12", sumOfN, "12", warns(`leaves out 1 total row (line 5 "Total")`)},
		{"of one row", "a|n;x|5;TOTAL:|5", sumOfN, "5", warns(left)},
		{"subtotals", "a|n;x|5;y|7;小計|12;z|1;w|3;小計|4;合　計|16", sumOfN, "16", warns("3 total rows")},
		{"as a pivot table has them", "a|b|n;E|x|5;E|y|7;E Total||12;W|x|9;W Total||9;Grand Total||21", sumOfN, "21", warns("3 total rows")},
		{"above its parts", "a|n;Total|12;men|5;women|7;Total|30;men|10;women|20", sumOfN, "42", warns("2 total rows")},
		{"in a column of numbers", "id|n;1|5;2|7;Total|12", "SELECT sum(n), max(id) FROM t", "12,2", warns(left)},
		{"out of date", "a|n;x|5;y|7;z|2;Total|12", sumOfN, "14", warns(left)},
		{"rounded", "a|n;x|1,001;y|2,502;z|2,503;Total sales|6,007", sumOfN, "6006", warns(left)},
		{"with no label", "a|n;x|5;y|7;|12", sumOfN, "12", warns(left)},
		{"with an ordinary label", "a|n;Japan|6,421;x|1,200;y|2,218;z|3,003", sumOfN, "6421", warns(left)},
		{"perhaps by chance", "a|n;x|1;y|2;z|3;w|6", sumOfN, "12", warns(kept)},
		{"in the middle, with an ordinary label", "a|n|m;x|5,120|4,007;y|-1,011|-993;Gross profit|4,109|3,014;z|77|12", sumOfN, "8295", warns(kept)},
		{"a supplier", "a|n;Shell|50;Total|15;BP|20", sumOfN, "85", warns(kept)},
		{"a supplier in the last row", "id|a|n|note;1|Shell|50|late;2|BP|20|;3|Eni|9|late;4|Esso|8|;5|Total|15|", sumOfN, "102", warns(kept)},
		{"a product", "a|n;Soap|50;Colgate Total|15;時計|9;Brush|20", sumOfN, "94", nil},
		{"on every row", "a|year|n;総数|2023|5;総数|2024|7", sumOfN, "12", nil},
		{"asked for", "a|n;x|5;y|7;Total|12", "SELECT n FROM t_all WHERE is_total", "12", warns("would count twice")},
		{"as written", "a|n;x|(5);y|?;Total|(5)", "SELECT n FROM t_raw", "(5);?;(5)", warns("as it is written")},
	})
}

func TestOrdinaryRowsAreNotTakenForTotals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	d, doubted := open(t), 0
	const tables = 150
	for range tables {
		rows, largest, step := 3+random.IntN(60), []int{10, 100, 100_000}[random.IntN(3)], []int{1, 100}[random.IntN(2)]
		lines := []string{"item|units|n"}
		for i := range rows {
			lines = append(lines, fmt.Sprintf("item %d|%d|%d", i, 1+random.IntN(9), step*(1+random.IntN(largest))))
		}
		result, err := d.Run(t.Context(), csv(strings.Join(lines, ";")), "SELECT count(*) FROM t", usualLimits)
		if err != nil || rowsOf(result) != fmt.Sprint(rows) {
			t.Fatalf("of %d rows in %q, got %+v, %v", rows, lines, result, err)
		}
		doubted += len(result.Warnings)
	}
	if doubted > tables/20 {
		t.Errorf("%d of %d tables have a warning", doubted, tables)
	}
}

func TestAWorkbook(t *testing.T) {
	book := built("book.xlsx", func(b *document.Builder) {
		b.AddTable(document.Block{}, document.Grid{Sheet: "Read me", HeaderRows: 1, Rows: [][]string{{"by", "on"}, {"us", "Monday"}}, RowNumbers: []int{1, 2}})
		b.NewPage()
		b.AddTable(document.Block{}, document.Grid{
			Sheet: "Q1 orders", HeaderRows: 1, RowNumbers: []int{1, 2, 5, 6, 7, 8}, HiddenRows: []int{5},
			Rows:    [][]string{{"About", "", ""}, {"These are orders.", "", ""}, {"region", "fee", "n"}, {"East", "10", "1"}, {"", "", "2"}, {"West", "5", "40"}},
			Merges:  []document.Merge{{Row: 3, Column: 0, Rows: 2, Columns: 1}, {Row: 3, Column: 1, Rows: 2, Columns: 1}},
			Numbers: []document.Number{{Row: 3, Column: 2, Value: 1.25}},
		})
	})
	want(t, book, "SELECT region, sum(fee), sum(n), min(rowid) FROM book_q1_orders GROUP BY 1", "East,10,3.25,6;West,5,40,8", "1 row that the sheet hides (row 8)", "its header is row 5")
	want(t, book, "SELECT count(*) FROM book", "3", "hides", "its header is", `also has "book_read_me"`)
}

func TestCellsThatASheetHidesAreCounted(t *testing.T) {
	book := built("book.xlsx", func(b *document.Builder) {
		b.AddTable(document.Block{}, document.Grid{
			Sheet: "Fees", HeaderRows: 1, RowNumbers: []int{1, 2, 3}, Rows: [][]string{{"name", "fee"}, {"a", "10"}, {"b", "[hidden: 5]"}},
		})
	})
	want(t, book, "SELECT sum(fee) FROM book", "15", "1 cell that the sheet does not show (B3)")
}

func TestTablesInDocuments(t *testing.T) {
	report := built("Annual report.pdf", func(b *document.Builder) {
		b.NewPage()
		b.AddTable(document.Block{}, document.Grid{HeaderRows: 1, Rows: [][]string{{"name", "role"}, {"A", "chair"}}})
		b.Add(document.Block{}, "(In millions)")
		b.AddTable(document.Block{}, document.Grid{HeaderRows: 1, Rows: [][]string{{"item", "n"}, {"x", "5"}}})
		b.NewPage()
		b.AddTable(document.Block{}, document.Grid{HeaderRows: 1, Continues: true, Rows: [][]string{{"item", "n"}, {"y", "7"}, {"Total", "12"}}})
	})
	for _, name := range []string{"annual_report_p1_2", "annual_report_p2"} {
		want(t, report, "SELECT sum(n) FROM "+name, "12", `row 3 on page 2 "Total"`)
	}
	if result, err := open(t).Run(t.Context(), report, "SELECT * FROM annual_report_p2", usualLimits); err != nil || result.Unit != "(In millions)" {
		t.Errorf("got %+v, %v; want the unit", result, err)
	}
	wantError(t, report, "SELECT * FROM annual_report_p1", "several tables", `"annual_report_p1_1" 1 row: name, role`)
	want(t, folder{"notes.md": "Text.\n\n| a | n |\n|---|---|\n| x | ~~3~~ 5 |\n| y | 7 |\n"}.files(), "SELECT sum(n) FROM notes_t1", "12")
	want(t, folder{"page.html": "<table><tr><th>a<th>n<tr><td>x<td>1,005<tr><td>y<td>7</table>"}.files(), "SELECT sum(n) FROM page", "1012")
}

func FuzzAnyTableLoads(f *testing.F) {
	f.Add("a,n\nx,5\ny,7\nTotal,12\n")
	f.Add("Title\n\n,2024,2023\n,$m,$m\nx,(5),1/2/24\n\nMore\nb,m\np,1\nNote: so\n")
	f.Add("1,2\n")
	d := open(f)
	f.Fuzz(func(t *testing.T, text string) {
		files := folder{"t.csv": text}.files()
		if _, err := d.Run(t.Context(), files, "DESCRIBE t", usualLimits); err != nil {
			return
		}
		for _, name := range []string{"t", "t_all", "t_raw"} {
			if _, err := d.Run(t.Context(), files, "SELECT count(*) FROM "+name, usualLimits); err != nil {
				t.Errorf("%s is described and cannot be queried: %v", name, err)
			}
		}
	})
}

func TestEveryOddTableCanBeQueried(t *testing.T) {
	cells := []string{"", "", "a", "b", "Total", "2024", "5", "7", "12", "(5)", "1,5", "-", "%", "(kg)", "1/2/24", "2024-01-31", "true", "Note: so", "date", "45322", "_rowid_"}
	random := rand.New(rand.NewPCG(9, 10))
	d := open(t)
	for range 120 {
		var lines []string
		for range 1 + random.IntN(7) {
			var row []string
			for range random.IntN(5) {
				row = append(row, cells[random.IntN(len(cells))])
			}
			lines = append(lines, strings.Join(row, "|"))
		}
		files := csv("a|b;" + strings.Join(lines, ";"))
		if random.IntN(2) == 0 {
			files = csv(strings.Join(lines, ";") + ";a|5")
		}
		for _, sql := range []string{"DESCRIBE t", "SELECT * FROM t", "SELECT * FROM t_all", "SELECT * FROM t_raw"} {
			if _, err := d.Run(t.Context(), files, sql, usualLimits); err != nil {
				t.Fatalf("%s on %q: %v", sql, lines, err)
			}
		}
	}
}
