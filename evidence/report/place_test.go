package report

import (
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// faultedLedger returns an answer with one wrong claim and one right one.
func faultedLedger(t *testing.T) *shirabe.Result {
	t.Helper()
	d := newDesk(t)
	d.write("ledger.md", []byte("There were 93,516 requests.\n\n| State | Totals |\n|-|-|\n| West Virginia | 25,063 |\n"))
	j := d.ask("How many?", claudetest.Call("read_file", `{"path":"ledger.md"}`),
		claudetest.Turn(claudetest.Cite("West Virginia had 25,603.", "25,063"), claudetest.Cite(" In all there were 93,516.", "93,516")))
	j.cite(j.cell("25,063")).cite(j.sentence("There were 93,516 requests.", "93,516"))
	j.faulted(shirabe.Contradicted, "West Virginia had 25,603.", "25,603", "the table has 25,063", j.cell("25,063"))
	return j.add(shirabe.Check{Kind: shirabe.CheckClaim, Text: "In all there were 93,516.", Status: shirabe.Found, Verdict: shirabe.Supported}).res
}

func TestAnEmbeddedReportNamesItsPlacesAndVerdicts(t *testing.T) {
	res := faultedLedger(t)
	places := Places(res, Options{})
	if len(places) != 3 || places[0].Evidence[0].Text != "25,063" || places[1].Evidence[0].Text != "There were 93,516 requests." || len(places[2].Readings) != 1 {
		t.Fatalf("the places are %+v", places)
	}
	has(t, pageOf(t, res, Options{Embedded: true}),
		`data-card="p1" data-place="1">Open ledger.md<`, `data-card="p2" data-place="2"`, `data-card="d1" data-place="3"`,
		`<button class="cite found" data-card="p1"`, `<button class="cite found supported" data-card="p2"`,
		`<span class="badge">Contradicted</span> West Virginia had 25,603. <strong class="reason">the table has 25,063`,
		`<span class="badge">Supported</span> In all there were 93,516.`,
		"<summary>Sources</summary>", "!popovertarget", "!<h1>", "!Steps taken")
}

func TestAReportSaysThatAnOriginalIsGone(t *testing.T) {
	res := faultedLedger(t)
	isGone := func(p Place) bool { return p.Source == "ledger.md" }
	both(t, res, Options{IsGone: isGone}, "The original of ledger.md is gone", "the original is gone · undated")
	both(t, res, Options{IsGone: isGone, Lang: "ja"}, "ledger.md の原本は、この回答の後に削除されたか差し替えられました")
	both(t, res, Options{IsGone: func(Place) bool { return false }}, "!is gone")
}
