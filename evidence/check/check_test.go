package check_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

const location = "https://example.com/report"

// answer returns a result in which the text between { and } cites the passage.
func answer(text, passage string) *shirabe.Result {
	res := &shirabe.Result{Task: "Was it 777?", Sources: []shirabe.Source{
		{Location: location, Title: "Annual Review of Sales", Date: "2026-03-01", Passages: []string{"Before.", passage, "Staff number 4,321. See https://example.org/more."}},
		{Location: "notes/会議 1.md", Page: 2, Passages: []string{"The board refused to comment on the merger."}},
	}}
	for {
		before, rest, ok := strings.Cut(text, "{")
		res.Text += before
		if !ok {
			return res
		}
		var claim string
		claim, text, _ = strings.Cut(rest, "}")
		res.Citations = append(res.Citations, shirabe.Citation{Start: len(res.Text), End: len(res.Text) + len(claim), Location: location, Quote: passage})
		res.Text += claim
	}
}

// findings lists the checks of one kind as "text=status", with the reason in
// place of the status if there is one.
func findings(t *testing.T, c check.Checker, res *shirabe.Result, kind shirabe.CheckKind) string {
	t.Helper()
	v, err := c.Check(t.Context(), res)
	if err != nil {
		t.Fatal(err)
	}
	if failed := slices.ContainsFunc(v.Checks, func(c shirabe.Check) bool { return c.Status == shirabe.NotFound }); failed != (v.Repair != "") {
		t.Errorf("checks %v, and repair %q", v.Checks, v.Repair)
	}
	var got []string
	for _, c := range v.Checks {
		if c.Kind == kind {
			got = append(got, c.Text+"="+cmp.Or(c.Why, string(c.Status)))
		}
		if c.Kind == shirabe.CheckFigure && strings.ReplaceAll(res.Text[c.Start:c.End], "*", "") != c.Text {
			t.Errorf("the check of %q points at %q", c.Text, res.Text[c.Start:c.End])
		}
	}
	return strings.Join(got, "; ")
}

type example struct{ answer, passage, want string }

func try(t *testing.T, kind shirabe.CheckKind, examples []example) {
	t.Helper()
	for _, ex := range examples {
		if got := findings(t, check.Checker{}, answer(ex.answer, ex.passage), kind); got != ex.want {
			t.Errorf("%q on %q:\n got %s\nwant %s", ex.answer, ex.passage, got, ex.want)
		}
	}
}

func TestFigures(t *testing.T) {
	try(t, shirabe.CheckFigure, []example{
		{"{売上は1,200万円、１２％増。}", "Sales were 12,000,000 yen, up 12%.", "1,200万=found; １２％=found"},
		{"{It was **12** million.}", "売上は1200万円。", "12 million=found"},
		{"{Its 10-K gives 5 for the 30-Year bond.}", "It is 5.", "5=found; 30=not_in_passage"},
		{"{It was 12 billion.}", "It was 12 million.", "12 billion=scale"},
		{"{It was 12%.}", "It was 112% of 12 shops.", "12%=unit"},
		{"{It was 32,000.}", "Mild (Köppen Cfb), at 32 (m).", "32,000=scale"},
		{"{It was 25%.}", "Share: 0.25", "25%=found"},
		{"{It was 1.2 million, or 1.3 million.}", "It was 1,234,567.", "1.2 million=found; 1.3 million=not_in_passage"},
		{"{Some 20 came. Then 20 came.}", "23 came.", "20=found; 20=not_in_passage"},
		{"{Over 1,200, but not over 1,300, and nearly 1,300.}", "1,290", "1,200=found; 1,300=not_in_passage; 1,300=found"},
		{"{It began around 1990年.}", "It began in 1987.", "1990=not_in_passage"},
		{"{In 2023, 5 of them.}", "令和5年", "2023=found; 5=found"},
		{"{1918年3月に12人。}", "Twelve came in March of 1914–18.", "1918=found; 3=found; 12=found"},
		{"{At least 10 million.}", "From 10 to 12 million.", "10 million=found"},
		{"{It was 12億円.}", "（単位：百万円）\n| 売上 | 1,200 |", "12億=found"},
		{"{Two million came, for three reasons.}", "Three million came.", "Two million=not_in_passage; three=implied"},
		{"{As of 2026 it was 5.}", "It is 5.", "2026=found; 5=found"},
		{"{On 1 March there were 3.}", "It is 5.", "1=found; March=found; 3=not_in_passage"},
		{"{It was 5, not 777.}", "It is 5.", "5=found; 777=from_question"},
		{"{There are 4,321.}", "It is 5.", "4,321=elsewhere"},
		{"It was 9. {It grew.} Then 8.", "It grew to 9.", "9=uncited; 8=uncited"},
		{"In the U.S. Army, 9 {were hired}, with 8 more.", "9 were hired.", "9=found; 8=not_in_passage"},
		{"| Year | Sales ($m) |\n|-|-|\n| 2020 | {12} |\n| 2021 | {13} |", "Sales were $12 million.", "2020=uncited; 12=found; 2021=uncited; 13=not_in_passage"},
		{"## 3. Results\n\n7. {See p. 4 [2] on H2O, GPT-4, v1.2.3, `x = 9` and https://example.com/99 (1).}\n\n```\n55\n```", "Text.", ""},
	})
}

func TestCalculatedFigures(t *testing.T) {
	for _, tt := range []struct {
		figure string
		calls  []string
		want   string
	}{
		{"25%", []string{"(15 - 12) / 12=0.25"}, "calculated"},
		{"3 million", []string{"15 - 12=3"}, "calculated"},
		{"3 million", []string{"15_000_000 - 1.2e7=3000000"}, "calculated"},
		{"16.2 million", []string{"15 * 1.08=16.2"}, "calculated"},
		{"13.5 million", []string{"15 + 12=27", "round(27 / 2, 1)=13.5"}, "calculated"},
		{"3", []string{"8 / 3=2.6666 (rounded from 8/3)"}, "not_in_passage"},
		{"4 million", []string{"15 - 11=4"}, "operands"},
		{"25%", []string{"15 / 12 * 100 - 100=25"}, "calculated"},
		{"92%", []string{"100 - 8=92"}, "calculated"},
		{"13.8 million", []string{"0.92 * 15=13.8"}, "calculated"},
		{"17.5 million", []string{"15 * pow(1.08, 2)=17.496"}, "calculated"},
		{"80 million", []string{"92 - 12=80"}, "operands"},
		{"160 million", []string{"2 * (92 - 12)=160"}, "operands"},
		{"985 million", []string{"1000 - 15=985"}, "operands"},
		{"42", []string{"42=42"}, "operands"},
		{"8 million", []string{"15 - 11=4", "4 * 2=8"}, "operands"},
		{"3 million", nil, "not_in_passage"},
	} {
		res, sub := answer("{That makes "+tt.figure+".}", "From 12 million to 15 million, with 8% tax."), new(shirabe.Result)
		for _, call := range tt.calls {
			expression, result, _ := strings.Cut(call, "=")
			sub.ToolCalls = append(sub.ToolCalls, shirabe.ToolCall{Name: "calculate", Outcome: shirabe.OutcomeRan, Result: result, Input: json.RawMessage(`{"expression":"` + expression + `"}`)})
		}
		res.SubRuns = append(res.SubRuns, sub)
		if got := findings(t, check.Checker{}, res, shirabe.CheckFigure); got != tt.figure+"="+tt.want {
			t.Errorf("after %q: %s, want %s", tt.calls, got, tt.want)
		}
	}
}

func TestQuotations(t *testing.T) {
	const law = "It’s **illegal** to [sell](https://example.com/x) the co-op's\nland for 1,200 pounds, at 1.5 times the price."
	try(t, shirabe.CheckQuote, []example{
		{`{It says "it's illegal to sell."}`, law, "it's illegal to sell.=found"},
		{`{It says 'the co-op's land for 1200 pounds', and the members' view differs.}`, law, "the co-op's land for 1200 pounds=found"},
		{`{It notes ‘the members' land for sale’.}`, law, "the members' land for sale=not_in_source"},
		{`{Both 'land for 1200 pounds' and 'illegal to sell', in the members' view.}`, law, "land for 1200 pounds=found; illegal to sell=found"},
		{`{It is 'land for 1200 pounds' in the members' view.}`, law, "land for 1200 pounds=found"},
		{`{“illegal to sell … [any] land”}`, law, "illegal to sell … [any] land=found"},
		{`{“land … illegal to sell”}`, law, "land … illegal to sell=not_in_source"},
		{`{“legal to sell the”}`, law, "legal to sell the=not_in_source"},
		{`{“at 15 times the price”}`, law, "at 15 times the price=not_in_source"},
		{"> {It's legal to sell}\n> — The Act", law, "It's legal to sell=not_in_source"},
		{`{It "refused to comment on" it.}`, law, "refused to comment on=other_source"},
		{`It "refused to comment on" it.`, law, "refused to comment on=found"},
		{"{A \"fire sale\" of 12\" pipes in \"Annual Review of Sales\", `\"not in any source\"`.}", law, ""},
		{"{「経費は『翌月１０日』までに ｾｲｻﾝ」とあります。}", "経費は「翌月10日」までにセイサンする。", "経費は『翌月１０日』までに ｾｲｻﾝ=found"},
		{"{いわゆる「青天井」で、「精算は不要」と記されています。}", "精算は必要です。", "精算は不要=not_in_source"},
	})
}

func TestLinks(t *testing.T) {
	try(t, shirabe.CheckLink, []example{
		{"[a](https://EXAMPLE.com/report/#top)、https://example.com/reportを参照。", "", "https://EXAMPLE.com/report/#top=found; https://example.com/report=found"},
		{"See https://example.com/a_b_c. `https://example.com/code` [top](#top)", "", "https://example.com/a_b_c=not_retrieved"},
		{"<https://example.org/more> [x](javascript:alert(1))", "", "https://example.org/more=mentioned; javascript:alert(1)=not_retrieved"},
		{"[notes](notes/会議%201.md)", "", "notes/会議%201.md=found"},
	})
}

func TestCitations(t *testing.T) {
	for _, tt := range []struct {
		shirabe.Citation
		want string
	}{
		{shirabe.Citation{Location: location, Quote: "Before.Ｉｔ  grew."}, "found"},
		{shirabe.Citation{Location: location, Quote: "It shrank."}, "not_in_source"},
		{shirabe.Citation{Location: location, Quote: ""}, "not_in_source"},
		{shirabe.Citation{Location: location, Quote: "The board refused"}, "other_source"},
		{shirabe.Citation{Location: "notes/会議 1.md", Page: 3, Quote: "The board refused"}, "other_source"},
		{shirabe.Citation{Location: "tool-note", Quote: "It grew."}, "unknown_source"},
		{shirabe.Citation{Location: "scan.pdf", Page: 1, Quote: "What a sub-agent claimed."}, "unreadable"},
	} {
		res := answer("Claim.", "It grew.")
		res.Sources = append(res.Sources, shirabe.Source{Location: "scan.pdf", Page: 1, Opaque: true, Passages: []string{"What a sub-agent claimed."}})
		res.Citations = []shirabe.Citation{tt.Citation}
		if got := findings(t, check.Checker{}, res, shirabe.CheckCitation); got != tt.Quote+"="+tt.want {
			t.Errorf("%+v: %s, want %s", tt.Citation, got, tt.want)
		}
	}
}

func TestPreambleIsNotChecked(t *testing.T) {
	res := answer("I will try 3 searches.{It is 5.}", "It is 5.")
	res.Preamble = res.Citations[0].Start
	if got := findings(t, check.Checker{}, res, shirabe.CheckFigure); got != "5=found" {
		t.Error(got)
	}
}

// What a lead cites after reading private text must not show in the fetches.
func TestFetchesDoNotDependOnTheLead(t *testing.T) {
	hits := []shirabe.Source{{Location: "https://a.example/", Opaque: true}, {Location: "https://b.example/", Opaque: true}, {Location: "https://c.example/", Opaque: true}}
	searcher := &shirabe.Result{
		Sources:   hits,
		ToolCalls: []shirabe.ToolCall{{Server: true, Name: "web_search", Result: "https://a.example/\nhttps://b.example/\nhttps://c.example/"}},
		Citations: []shirabe.Citation{{Location: "https://a.example/"}, {Location: "https://b.example/"}, {Location: "https://forged.example/"}},
	}
	for _, cited := range []string{"https://a.example/", "https://c.example/", "https://a.example/?secret"} {
		var fetched sync.Map
		checker := check.Checker{Fetch: func(_ context.Context, url string) (string, error) {
			fetched.Store(url, true)
			return "", errors.New("HTTP 429")
		}}
		lead := &shirabe.Result{Sources: hits, SubRuns: []*shirabe.Result{searcher}, Citations: []shirabe.Citation{{Location: cited, Quote: "x"}}}
		findings(t, checker, lead, shirabe.CheckCitation)
		var got []string
		for url := range fetched.Range {
			got = append(got, url.(string))
		}
		slices.Sort(got)
		if !slices.Equal(got, []string{"https://a.example/", "https://b.example/"}) {
			t.Errorf("citing %s fetched %v", cited, got)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("# 1\n{It is \"5 of them\" at https://a.example/b}\n\n| a |\n|-|\n| {「１万」} |\n> <b>[x](y)", "It is 5.")
	f.Fuzz(func(t *testing.T, text, passage string) {
		res := answer(strings.ToValidUTF8(text, ""), passage)
		v, _ := check.Checker{}.Check(t.Context(), res)
		for _, c := range v.Checks {
			if c.Start < 0 || c.End < c.Start || c.End > len(res.Text) {
				t.Fatalf("%+v is outside the text", c)
			}
		}
	})
}

// BenchmarkCheck checks an answer in which every sentence has a citation, a
// figure and a quotation, against one source with 30 passages for each.
func BenchmarkCheck(b *testing.B) {
	for _, citations := range []int{300, 3000} {
		res := &shirabe.Result{Sources: []shirabe.Source{{Location: location}}}
		size := 0
		for i := range 30 * citations {
			words := fmt.Sprintf("branch %x of region %x closed early", i*7919, i)
			passage := fmt.Sprintf("In that year %s, with sales of %d yen. 同支店の経費は前年を下回った。", words, 1000+i)
			res.Sources[0].Passages, size = append(res.Sources[0].Passages, passage), size+len(passage)
			if i%30 == 0 {
				claim := fmt.Sprintf("Sales were %d when “%s”.\n\n", 1000+i, words)
				res.Citations = append(res.Citations, shirabe.Citation{Start: len(res.Text), End: len(res.Text) + len(claim), Location: location, Quote: passage})
				res.Text += claim
			}
		}
		b.Run(fmt.Sprint(citations), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if v, _ := (check.Checker{}).Check(b.Context(), res); v.Repair != "" {
					b.Fatal(v.Repair)
				}
			}
		})
	}
}
