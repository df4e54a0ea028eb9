package report

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
)

func filler(sentences int) string {
	return strings.Repeat("Nothing of note happened in this quarter. ", sentences)
}

func TestACitationShowsItsSentence(t *testing.T) {
	const sentence = "Revenue rose to $913 million."
	j := answered(t, "{Revenue was $913 million.}", filler(50)+sentence+" "+filler(5))
	res := j.cite(j.sentence(sentence, "913")).res
	has(t, Markdown(res, Options{}), "p. 3: “"+sentence+"”\n", "!Nothing of note")
	has(t, pageOf(t, res, Options{}), "<blockquote>Revenue rose to $<mark>913</mark> million.</blockquote>", "!Nothing of note")
}

func TestACitationShowsItsRowUnderItsHeader(t *testing.T) {
	res := answered(t, "{West Virginia had 25,063.}", "| Ohio | 9 | 99 |\n| West Virginia | 2,217 | 25,063 |").cite(westVirginia()).res
	has(t, Markdown(res, Options{}), "Background checks · (in units)\n\n    | State | Permit | Totals |\n    |---|---:|---:|\n    | West Virginia | 2,217 | **25,063** |\n", "!Ohio")
	has(t, pageOf(t, res, Options{}), ">Totals</th>", `data-header="Totals"><mark>25,063</mark>`, `data-header="Permit">2,217<`, "(in units)", "!Ohio")
}

func TestAWideRowKeepsItsCellInSight(t *testing.T) {
	e := shirabe.Evidence{Source: pageURL, Page: 3, Text: "120", Column: 20, Table: &shirabe.Table{Sheet: "Sales", Rows: []shirabe.Row{{Number: 7}}}}
	for i := range 25 {
		e.Table.Columns = append(e.Table.Columns, shirabe.Column{Header: fmt.Sprint("h", i), Letter: string(rune('A' + i))})
		e.Table.Rows[0].Cells = append(e.Table.Rows[0].Cells, fmt.Sprint(100+i))
	}
	has(t, Markdown(answered(t, "{It is 120.}", "120").cite(e).res, Options{}), "Sales · U7", "| h0 | h1 | h19 | h20 | h21 |", "| **120** |")
}

func TestOnePassageCitedForTwoThingsShowsEach(t *testing.T) {
	res := answered(t, "{Tea is 300 yen.} {Cake is 450 yen.} {Tea is 300 yen.}", "Tea costs 300 yen. Cake costs 450 yen.").res
	has(t, Markdown(res, Options{}), "yen.[^1] Cake is 450 yen.[^2] Tea is 300 yen.[^1]", "“Tea costs 300 yen.”", "“Cake costs 450 yen.”")
}

// A run that an earlier version stored has neither layout nor evidence.
func TestAPassageWithNoEvidenceIsNarrowedAndNeverCutBeforeTheFigure(t *testing.T) {
	table := "| State | Totals |\n|---|---|\n" + strings.Repeat("| Elsewhere | 1 |\n", 200) + "| West Virginia | 25,063 |\n"
	for _, tt := range []struct{ name, claim, passage, want, unwanted string }{
		{"at the end", "Profit was $4,321.", filler(60) + "Profit came to $4,321.", "Profit came to $4,321.", "Nothing"},
		{"rounded", "Profit was $1.2 million.", filler(60) + "Profit came to $1,234,567.", "$1,234,567", "Nothing"},
		{"one long sentence", "It is 4,321.", strings.Repeat("and so on ", 400) + "up to 4,321 in all" + strings.Repeat(" and on", 400), "up to 4,321 in all", strings.Repeat("and so on ", 30)},
		{"a row", "West Virginia had 25,063.", table, "Totals", "Elsewhere"},
		{"Japanese", "日当は3,000円です。", strings.Repeat("この規程は総務部が所管する。", 150) + "日当は３，０００円とする。", "日当は３，０００円とする。", "総務部"},
		{"another language", "Allowances are paid.", "日当を支給する。宿泊費も支給する。", "宿泊費も支給する。", "…"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			res := answered(t, "{"+tt.claim+"}", tt.passage).cite().res
			_, footnote, _ := strings.Cut(Markdown(res, Options{}), "[^1]: ")
			has(t, footnote, tt.want, "!"+tt.unwanted)
			_, card, _ := strings.Cut(pageOf(t, res, Options{}), `id="p1"`)
			has(t, strings.NewReplacer("<mark>", "", "</mark>", "").Replace(card), tt.want, "!"+tt.unwanted)
		})
	}
}

func TestACalculatedFigureShowsItsFormulaAndInputs(t *testing.T) {
	j := answered(t, "{The total is 25,963.}", "Ohio had 900.")
	working := shirabe.Evidence{Formula: "25063 + 900", Text: "25963", Inputs: []shirabe.Evidence{westVirginia(), j.sentence("Ohio had 900.", "900")}}
	res := j.cite().calculated("25,963", working).res
	has(t, Markdown(res, Options{}), "25,963.[^1][^2]", "[^2]: Calculation: `25063 + 900` = 25963", "| **25,063** |", "p. 3: “Ohio had 900.”")
	_, card, _ := strings.Cut(pageOf(t, res, Options{}), `id="p2"`)
	card, _, _ = strings.Cut(card, "stand-in")
	has(t, card, "<code>25063 + 900</code> = <mark>25963</mark>", "<mark>25,063</mark>", "Ohio had <mark>900</mark>")
}

func TestAQueryShowsItsSQLAndItsWarnings(t *testing.T) {
	sql := "SELECT sum(amount) AS total\nFROM sales WHERE note < '```' AND region IN (" + strings.Repeat("'East', ", 300) + "'West')"
	res := answered(t, "{The total is 1,144.}", "| total |\n|---|\n| 1144 |\n\nIt leaves out 1 total row.").res
	res.Sources[0] = shirabe.Source{Location: "sales.csv#query=ab12", Title: "Query of sales.csv", Query: sql, Passages: []string{res.Citations[0].Quote}}
	res.Citations[0].Location, res.Citations[0].Page = res.Sources[0].Location, 0
	both(t, res, Options{}, "Query of sales.csv", "1144", "It leaves out 1 total row.", "!ab12", "!undated")
	both(t, res, Options{Lang: "ja"}, "sales.csv へのクエリ", "!Query of")
	has(t, Markdown(res, Options{}), "````sql\n    "+indented(sql, 4)+"\n    ````")
	has(t, html.UnescapeString(pageOf(t, res, Options{})), "<code>"+sql+"</code>")
}

func TestAnUncitedClaimThatIsSupportedShowsItsGrounds(t *testing.T) {
	res := answered(t, "West Virginia had 25,063.", "").supported("West Virginia had 25,063.", westVirginia()).res
	has(t, Markdown(res, Options{}), "25,063.[^1]", "| **25,063** |", "!cites no source")
}

// FuzzChecksOfAnyShape gives a report what a user's own check or a damaged run could.
func FuzzChecksOfAnyShape(f *testing.F) {
	f.Add("経費は**5円**です。", 1, 7, 2)
	f.Add("| a | b |\n|-|-|\n| `x` | www.evil.example |", -3, 900, -1)
	f.Add("<b>a</b> [x](y) \ufdd0 www.evil.example", 9, 3, 40)
	f.Fuzz(func(t *testing.T, text string, start, end, column int) {
		text = strings.ToValidUTF8(text, "")
		res := answered(t, "{"+text+"}", text).res
		table := &shirabe.Table{Caption: text, Unit: text, Sheet: text, Columns: []shirabe.Column{{Header: text, Letter: text}}, Rows: []shirabe.Row{{Cells: []string{text, "", text}, Group: text, Number: 1}}}
		sentence := shirabe.Evidence{Source: text, Text: text, Start: start, End: end}
		evidence := []shirabe.Evidence{{Text: text, Table: table, Column: column, Formula: text}, {Formula: text, Text: text, Inputs: []shirabe.Evidence{sentence}}, sentence, {Picture: true}}
		for _, kind := range []shirabe.CheckKind{shirabe.CheckClaim, shirabe.CheckFigure, shirabe.CheckLink} {
			for _, status := range []shirabe.CheckStatus{shirabe.Found, shirabe.NotFound, shirabe.CheckStatus(text)} {
				res.Checks = append(res.Checks, shirabe.Check{Kind: kind, Status: status, Start: start, End: end, Reason: text, Why: text, Evidence: evidence})
			}
		}
		res.Task = text
		inspectMarkdown(t, Markdown(res, Options{Titled: true}))
		inspectBody(t, pageOf(t, res, Options{}))
	})
}

func BenchmarkReport(b *testing.B) {
	for _, claims := range []int{100, 1000} {
		var text strings.Builder
		for i := range claims {
			fmt.Fprintf(&text, "{Item %d costs 5 yen.}\n\n", i)
		}
		j := answered(b, text.String(), filler(25)+"It costs 6 yen.")
		for i := range claims {
			j.cite().faulted(shirabe.Contradicted, fmt.Sprintf("Item %d costs 5 yen.", i), "", stateReason, westVirginia())
		}
		b.Run(fmt.Sprint(claims), func(b *testing.B) {
			for b.Loop() {
				pageOf(b, j.res, Options{})
			}
		})
	}
}
