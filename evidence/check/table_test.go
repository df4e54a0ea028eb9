package check_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
)

// cite returns a result whose answer cites the one line of a file that has some
// words. Each line is a passage, so the header and the unit are in others.
func cite(t testing.TB, name, content, words, sentence string) *shirabe.Result {
	t.Helper()
	doc, err := extract.Read(t.Context(), strings.NewReader(content), extract.Options{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	source := shirabe.Source{Location: name}
	res := &shirabe.Result{Text: sentence}
	for line := range strings.Lines(doc.Pages[0]) {
		if strings.TrimSpace(line) != "" {
			source.Passages = append(source.Passages, line)
		}
		if words != "" && strings.Contains(line, words) && len(res.Citations) == 0 {
			res.Citations = []shirabe.Citation{{End: len(sentence), Location: name, Quote: line}}
		}
	}
	source.Layout = sourcelayout.Of(&doc.Document, 1, source.Passages, sourcelayout.Spans(doc.Pages[0], 0, source.Passages))
	res.Sources = []shirabe.Source{source}
	return res
}

// faults lists the checks that are not found, each with its reason.
func faults(t testing.TB, res *shirabe.Result) string {
	t.Helper()
	v, err := check.Checker{}.Check(t.Context(), res)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range v.Checks {
		switch c.Status {
		case shirabe.NotFound:
			got = append(got, c.Text+" "+c.Why+": "+check.Explain(c, "en"))
		case shirabe.Unchecked:
			got = append(got, c.Text+" unchecked "+c.Why)
		}
	}
	return strings.Join(got, "; ")
}

type cellCase struct{ cites, sentence, want string }

func tryCells(t *testing.T, name, content string, cases []cellCase) {
	t.Helper()
	for _, tt := range cases {
		got := faults(t, cite(t, name, content, tt.cites, tt.sentence))
		if !strings.HasPrefix(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%q:\n got %s\nwant %s", tt.sentence, got, tt.want)
		}
	}
}

const statement = `All amounts are in millions, except per share data.

The year was a good one.

Ferries were busy.

Buses were not.

Nor were the trams.

|  |  | Year ended June 30, |  |
|---|---|---|---|
|  | 2024 | 2023 | Change |
| Ferry fares | $913 | $870 | $43 |
| Bus fares | 412 | 455 | (43) |
| Research and development | 38 | 31 | 7 |
| Net result | (27) | 64 | (91) |
| Earnings per share | $1.25 | $1.10 | $0.15 |
`

func TestAFigureBelongsToItsCell(t *testing.T) {
	tryCells(t, "report.md", statement, []cellCase{
		{"Ferry fares", "Ferry fares were $913 million in 2024, up from $870 million a year earlier.", ""},
		{"Ferry fares", "Ferry fares rose by $43 million in 2024.", ""},
		{"Ferry fares", "In 2024 takings at sea were well above the $870 million of the year before.", ""},
		{"Ferry fares", "Boats brought in $913 million in 2024, more than bus fares did.", ""},
		{"Ferry fares", "2024年のフェリー収入は9億1,300万ドルだった。", ""},
		{"Ferry fares", "Ferry fares were $913 million and bus fares $412 million.", ""},
		{"Ferry fares", "Ferry fares grew 4.9%, from $870 million to $913 million.", ""},
		{"Ferry fares", "Bus fares as a share: 412 / (913 + 412).", ""},
		{"Ferry fares", "Business development at sea took $913 million in 2024.", ""},
		{"Ferry fares", "| $ million | 2024 |\n|-|-|\n| Ferry fares | 913 |", ""},
		{"per share |", "Earnings were $1.25 per share in 2024.", ""},
		{"Bus fares", "On the roads, takings swung from a $455 million to a $412 million result.", ""},
		{"Net result", "The net result was -$27 million in 2024.", ""},

		{"Ferry fares", "Bus fares were $913 million in 2024.", "913 million other_row: the source has 412 for Bus fares, Year ended June 30, 2024"},
		{"Bus fares", "R&D cost $412 million in 2024.", "412 million other_row"},
		{"Ferry fares", "Ferry fares were $870 million in 2024.", "870 million other_column: the source has $913 for Ferry fares"},
		{"Ferry fares", "Ferry fares fell from $913 million in 2023 to $870 million in 2024.", "913 million other_column"},
		{"Ferry fares", "フェリー収入は9億1,300万ドルで、前年の4億5,500万ドルから増えた。", "4億5,500万 other_row"},
		{"Ferry fares", "Ferry fares were $913 in 2024.", "913 scale: the source has $913 (in millions, except per share data)"},
		{"Ferry fares", "Ferry fares were $913 billion in 2024.", "913 billion scale"},
		{"Bus fares", "Bus fares were €412 million in 2024.", "412 million unit"},
		{"Net result", "The net result was -$64 million in 2023.", "64 million sign"},
		{"Net result", "The year ended $27 million in the red.", "27 million unchecked sign"},
		{"Ferry fares", "Ferry fares were $913 million in the year to March 2024.", "March not_in_passage"},
		{"Ferry fares", "| Line | 2024 ($m) |\n|-|-|\n| Ferry fares | 913 |\n| Bus fares | 455 |", "455 other_column"},
	})
}

func TestCellsOfACSVFile(t *testing.T) {
	const checks = "state,permit,handgun,rifle,total\nVirginia,60,881,824,48010\nWest Virginia,22,695,115,25063\nTexas,9,10,11,180 116\n"
	tryCells(t, "checks.csv", checks, []cellCase{
		{"Virginia,60", "Virginia had 881 handgun checks.", ""},
		{"Texas", "Texas had 180,116 in all, or 180 116.", ""},
		{"Virginia,60", "Virginia had 60,881,824 checks.", "60,881,824 not_in_passage"},
		{"Virginia,60", "Virginia had 824 handgun checks.", "824 other_column"},
		{"Virginia,60", "West Virginia had 48,010 in all.", "48,010 other_row: the source has 25063 for West Virginia, total"},
		{"West", "Virginia had 25,063 in all.", "25,063 other_row"},
		{"Texas", "Texas had 116 in all.", "116 not_in_passage"},
		{"West", "West Virginia had 25,063 million in all.", "25,063 million scale"},
	})
}

func TestATableWithNoScaleIsLeftToTheJudge(t *testing.T) {
	tryCells(t, "a.md", "| | 2024 | 2023 |\n|-|-|-|\n| Sales | $5,200 | $4,100 |\n", []cellCase{
		{"Sales", "Sales were $5.2 million in 2024.", "5.2 million unchecked unit_unknown"},
		{"Sales", "Sales were $4.1 million in 2024.", "4.1 million other_column"},
	})
}

func TestASubtotalWithNoLabelIsLeftToTheJudge(t *testing.T) {
	const income = "| (in millions) | 2024 |\n|-|-|\n| Total revenues | 6,660 |\n| Total costs and expenses | (6,310) |\n| | 350 |\n"
	tryCells(t, "a.md", income, []cellCase{
		{"350", "Gross profit (revenues less total costs and expenses) was $350 million.", ""},
		{"6,660", "Total costs and expenses were $6,660 million.", "6,660 million other_row"},
	})
}

func TestARowWithoutItsTableHasNoKnownScale(t *testing.T) {
	tryCells(t, "a.txt", "L9: | Loss before taxes | 5,022 | 5,033 |\n", []cellCase{
		{"Loss", "The loss was $5,022 million.", "5,022 million unchecked unit_unknown"},
		{"Loss", "The loss was $5,202 million.", "5,202 million not_in_passage"},
	})
}

func TestTheEvidenceIsTheNearestFigureInItsOwnGroup(t *testing.T) {
	const assets = "| | 2024 |\n|-|-|\n| Current assets: | |\n| Cash | 502,465 |\n| Total current assets | 502,465 |\n| Goodwill | 502,500 |\n"
	res := cite(t, "a.md", assets, "Cash", "It says 502,500.")
	res.Citations[0].Quote = strings.Join(res.Sources[0].Passages, "")
	verdict, err := check.Checker{}.Check(t.Context(), res)
	if err != nil {
		t.Fatal(err)
	}
	figure := verdict.Checks[len(verdict.Checks)-1]
	if row := figure.Evidence[0].Table.Rows[0]; row.Cells[0] != "Goodwill" || row.Group != "" {
		t.Errorf("the evidence is %+v", row)
	}
}

func TestAUnitAtTheHeadOfTheNotesMayHoldForTheirProse(t *testing.T) {
	prose := "\n\n" + strings.Repeat("These notes follow the usual rules. ", 10) + "\n\nWe took a charge of $200 in May.\n"
	const table = "\n\n| | 2024 |\n|-|-|\n| Sales | 5 |"
	for head, want := range map[string]string{
		"# Notes\n\n(Dollars in millions)":         "200 million unchecked unit_unknown",
		"# Sales\n\n(Dollars in millions)" + table: "200 million scale",
	} {
		res := cite(t, "a.md", head+prose, "charge", "The charge was $200 million.")
		// Only the sentence was read, as after a search.
		doc, err := extract.Read(t.Context(), strings.NewReader(head+prose), extract.Options{Name: "a.md"})
		if err != nil {
			t.Fatal(err)
		}
		read := []string{res.Citations[0].Quote}
		res.Sources[0].Passages = read
		res.Sources[0].Layout = sourcelayout.Of(&doc.Document, 1, read, sourcelayout.Spans(doc.Pages[0], 0, read))
		if got := faults(t, res); !strings.HasPrefix(got, want) {
			t.Errorf("under %q: got %s, want %s", head, got, want)
		}
	}
}

func TestAnEquationMustHold(t *testing.T) {
	tryCells(t, "report.md", statement, []cellCase{
		{"Ferry fares", "The ratio is 412 / 913 = about 45%.", ""},
		{"Ferry fares", "The change is $913 million - $870 million = $43 million.", ""},
		{"Ferry fares", "Growth is 913 / 870 = 4.9%.", ""},
		{"Ferry fares", "The change is (913 + 412) - 412 - 870 = 43 million.", ""},
		{"Ferry fares", "差は913 − 870 = 43百万ドルです。", ""},
		{"Ferry fares", "The change is 913 - 455 = 43 million.", "43 million other_result: 913 - 455 gave 458"},
		{"Ferry fares", "From 870 to 913, that is 412 / 870 = 4.9%.", "4.9% other_result"},
	})
}

func TestFiguresInProse(t *testing.T) {
	const text = "It used 185,948 MWh, or 3.2 × 10^-4 of all, at $90 per month.\nThe board has four members.\nPay within ~~30~~45 days.\nThe change was -3.5%.\n~~Taxi fares are refunded.~~\nThe scan says 58[?] came.\n"
	tryCells(t, "a.md", text, []cellCase{
		{"MWh", "It used about 186 GWh, a share of 0.00032, at $1,080 per year.", ""},
		{"MWh", "It used 185,948 kWh.", "185,948 unit"},
		{"MWh", "The share was 3.2 × 10^4.", "3.2 × 10^4 scale"},
		{"MWh", "It cost $90 a year.", "90 unit"},
		{"board", "There are 4 members.", ""},
		{"board", "The board has five members.", "five other_number: the source has “The board has four members.”"},
		{"Pay", "The term is 45 days.", ""},
		{"Pay", "The term is 30 days.", "30 withdrawn"},
		{"Pay", `It says "Pay within 45 days".`, ""},
		{"Taxi", `It says "Taxi fares are refunded".`, "Taxi fares are refunded withdrawn"},
		{"scan", "There were 58.", "58 unchecked misread"},
		{"change", "It moved by +3.5%.", "3.5% sign"},
	})
}

func TestAResultCountsAtItsOwnScale(t *testing.T) {
	for _, tt := range []struct{ call, sentence, want string }{
		{"913 + 412=1325", "Fares came to $1.325 billion.", ""},
		{"913 + 412=1325", "Fares came to $1,325.", "1,325 scale"},
		{"913 + 412=1325", "Fares came to $1,352 million.", "1,352 million other_result: 913 + 412 gave 1325"},
		{"913 / 412=2.216", "It is 2.2 million.", "2.2 million scale"},
		{"(913 - 870) / 870 * 100=4.94", "They grew 4.9%.", ""},
		{"913 / 1000=0.913", "That is $0.913 billion.", ""},
		{"38 * 1024=38912", "That is 38,912 million.", ""},
		{"38 / 3600 * 1.609=0.01698", "That is 16,980.", ""},
		{"[913 / 412, (913 + 871) / 2, (913 + 455) / 2]=[2.216, 892, 684]", "The mean is $684 million, and the ratio 2.2.", ""},
		{"[913 / 412, (913 + 871) / 2, (913 + 455) / 2]=[2.216, 892, 684]", "The mean is $892 million.", "892 million operands"},
		{"[913, 412][0] * 2=1826", "Twice that is $1,826 million.", ""},
		{"913 + 500=1413", "Fares came to $1,413 million.", "1,413 million operands"},
	} {
		res := cite(t, "report.md", statement, "", tt.sentence)
		expression, result, _ := strings.Cut(tt.call, "=")
		res.ToolCalls = []shirabe.ToolCall{{Name: "calculate", Outcome: shirabe.OutcomeRan, Result: result, Input: json.RawMessage(`{"expression":"` + expression + `"}`)}}
		if got := faults(t, res); !strings.HasPrefix(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%q after %s:\n got %s\nwant %s", tt.sentence, tt.call, got, tt.want)
		}
	}
}

func TestAQuerysResultCountsLikeACalculation(t *testing.T) {
	const sum = "SELECT sum(amount) AS total FROM sales WHERE date LIKE '2024%'"
	for _, tt := range []struct{ query, cites, sentence, want string }{
		{sum, "301146", "In 2024 it sold 301,146.73.", ""},
		{sum, "", "It sold about 301,000.", ""},
		{sum, "", "It sold 310,146.73.", "310,146.73 other_result"},
		{sum, "301146", "It sold 301,146.73 million.", "301,146.73 million scale"},
		{"SELECT 301146.73 AS total FROM sales", "301146", "It sold 301,146.73.", "301,146.73 not_in_passage"},
	} {
		res := cite(t, "result.md", "| total |\n|-|\n| 301146.73 |\n", tt.cites, tt.sentence)
		res.Sources[0].Query = tt.query
		if got := faults(t, res); !strings.HasPrefix(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%q:\n got %s\nwant %s", tt.sentence, got, tt.want)
		}
	}
}

func TestTheRunsOwnWordsAreNoFaults(t *testing.T) {
	res := cite(t, "report.md", statement, "busy", `I searched for "tram fares in 2019" in the 160-page notes_2021.pdf, and found only that ferries were busy.`)
	res.ToolCalls = []shirabe.ToolCall{{Name: "search_files", Input: json.RawMessage(`{"query":"tram fares in 2019"}`), Result: "Pages 1-3 of 160."}}
	if got := faults(t, res); got != "" {
		t.Error(got)
	}
}

func TestAnEllipsisCannotChangeANegation(t *testing.T) {
	const text = "AMOCs granted before are not approved for this order. It is not long. Others may ask.\n以前の承認は本命令では認められない。\n"
	tryCells(t, "a.md", text, []cellCase{
		{"AMOCs", `It says "AMOCs … are not approved".`, ""},
		{"AMOCs", `It says "approved for this order … Others may ask".`, ""},
		{"AMOCs", `It says "AMOCs granted before are … approved".`, "AMOCs granted before are … approved negation"},
		{"AMOCs", `It says "… approved for this order".`, "… approved for this order negation"},
		{"AMOCs", `It says "Others may [not] ask".`, "Others may [not] ask negation"},
		{"承認", "「以前の承認は本命令では認められ…」とある。", "以前の承認は本命令では認められ… negation"},
	})
}

// BenchmarkLongTable checks 20 wrong sentences against a table in which the same
// small figures recur, so that each is like many cells.
func BenchmarkLongTable(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		content := []byte("shop,tea,coffee,cake\n")
		name := func(i int) string { return fmt.Sprintf("%c%c%cton branch", 'B'+i%20, 'a'+i/20%25, 'a'+i/500) }
		for i := range rows {
			content = fmt.Appendf(content, "%s,%d,%d,%d\n", name(i), 11+i%50, 11+i%47, 11+i%43)
		}
		res := cite(b, "shops.csv", string(content), name(1), strings.Repeat(name(1)+" sold 33 cups of tea. ", 20))
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				if got := faults(b, res); !strings.HasPrefix(got, "33 ") {
					b.Fatal(got)
				}
			}
		})
	}
}

// The judge fails, since there is no run, but only after its evidence is gathered.
func FuzzCheckAgainstATable(f *testing.F) {
	f.Add("Bus fares were $913 million in 2024, up 5% from “… not 870”.\n\n| a | 2023 |\n|-|-|\n| R&D | (27) |\n- 令和6年の180 116円", statement, "913 / (870 - 1) ** 2")
	f.Add("# T\nWest had 7 and 9, respectively.", "| | x |\n|---|---|\n| West | 7 |\n| | ~~9~~ |\n", "sum([7, 9])")
	judge, err := check.NewJudge("")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, source, expression string) {
		res := cite(t, "a.md", "Text.\n\n"+strings.Map(printable, source), "|", strings.ToValidUTF8(text, ""))
		input, _ := json.Marshal(map[string]string{"expression": expression})
		res.ToolCalls = []shirabe.ToolCall{{Name: "calculate", Outcome: shirabe.OutcomeRan, Result: "16", Input: input}}
		v, _ := check.Checker{Judge: judge}.Check(t.Context(), res)
		for _, c := range v.Checks {
			check.Explain(c, "ja")
			if c.Start < 0 || c.End < c.Start || c.End > len(res.Text) || c.Verdict == shirabe.Supported {
				t.Fatalf("got %+v", c)
			}
		}
	})
}

func printable(r rune) rune {
	if r != '\n' && !unicode.IsPrint(r) || r == unicode.ReplacementChar {
		return -1
	}
	return r
}
