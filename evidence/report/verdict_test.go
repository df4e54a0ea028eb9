package report

import (
	"html"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

func westVirginia() shirabe.Evidence {
	return shirabe.Evidence{Source: pageURL, Page: 3, Text: "25,063", Column: 2, Table: &shirabe.Table{
		Caption: "Background checks", Unit: "(in units)",
		Columns: []shirabe.Column{{Header: "State"}, {Header: "Permit"}, {Header: "Totals"}},
		Rows:    []shirabe.Row{{Cells: []string{"West Virginia", "2,217", "25,063"}}},
	}}
}

const stateReason = "the source has 25,063 for West Virginia"

// mixed has one claim with each verdict.
func mixed(t *testing.T) *shirabe.Result {
	return answered(t, "{Permits came to 2,217.} {**Virginia** had 25,063 checks.} Sales will double. It rained.", "West Virginia 2,217 25,063").
		cite().cite(westVirginia()).
		supported("Permits came to 2,217.").
		faulted(shirabe.Contradicted, "**Virginia** had 25,063 checks.", "25,063", stateReason, westVirginia()).
		faulted(shirabe.Unsupported, "Sales will double.", "", "no source says so").
		add(shirabe.Check{Kind: shirabe.CheckClaim, Text: "It rained.", Status: shirabe.Unchecked, Verdict: shirabe.NotChecked, Why: check.WhyJudgeFailed}).res
}

func TestOneVerdictAtTheTopCountsClaims(t *testing.T) {
	res := mixed(t)
	const want = "> **✗ Checks: 2 of 4 claims are not supported.** 1 supported, 1 contradicted, 1 unsupported, 1 not checked. Not checked: "
	if got := firstLine(Markdown(res, Options{})); !strings.HasPrefix(got, want) {
		t.Errorf("the first line is %s", got)
	}
	header, _, _ := strings.Cut(bodyOf(pageOf(t, res, Options{})), "</header>")
	has(t, header, "verdict not_found", "2 of 4 claims are not supported", "1 supported", "1 contradicted", "1 unsupported", "1 not checked")
	both(t, res, Options{}, "!Citations:", "! found,", "!%!")
	both(t, res, Options{Lang: "ja"}, "記述4件のうち2件に問題があります", "裏付けあり1件", "出典と矛盾1件", "裏付けなし1件", "未確認1件", "!%!")
}

func TestTheVerdictIsGreenOnlyIfEveryClaimIsSupported(t *testing.T) {
	cited := func() judgement { return answered(t, "{It is 5.} See x.", "It is 5.") }
	notJudged := shirabe.Check{Kind: shirabe.CheckClaim, Text: "It is 5.", Status: shirabe.Unchecked, Verdict: shirabe.NotChecked, Why: check.WhyNoMoney}
	badLink := shirabe.Check{Kind: shirabe.CheckLink, Text: "x", Status: shirabe.NotFound, Why: check.WhyNotRetrieved}
	for _, tt := range []struct {
		answer judgement
		line   string
		status shirabe.CheckStatus
		passes bool
	}{
		{cited().cite().supported("It is 5."), "✓ Checks: 1 of 1 claim is supported.", shirabe.Found, true},
		{answered(t, "It is 5.", "It is 5.").supported("It is 5."), "✓ Checks: 1 of 1", shirabe.Found, true},
		{cited().cite(), "≈ Checks: only words were compared. 1 of 1 found.", shirabe.Unchecked, true},
		{cited().cite().add(notJudged), "? Checks: 1 of 1 claim was not checked.", shirabe.Unchecked, false},
		{cited().cite().supported("It is 5.").add(badLink), "✗ Checks: 1 citation, link or figure is in doubt.", shirabe.NotFound, false},
		{cited().supported("It is 5."), "? Checks: 1 citation", shirabe.Unchecked, false},
		{cited(), "? Checks: this answer was not checked.", shirabe.Unchecked, false},
	} {
		res := tt.answer.res
		line, status := Verdict(res, Options{})
		isGreen := strings.Contains(pageOf(t, res, Options{}), `verdict found"`)
		if !strings.HasPrefix(line, tt.line) || status != tt.status || Passes(res) != tt.passes || isGreen != (status == shirabe.Found) {
			t.Errorf("got %q, %s, passes %t, green %t; want %q", line, status, Passes(res), isGreen, tt.line)
		}
	}
}

func TestEachDoubtIsMarkedWhereItStands(t *testing.T) {
	res := mixed(t)
	const want = "Permits came to 2,217.[^1] **Virginia** had 25,063 checks.[^2] (⚠ Contradicted: “25,063” — " + stateReason + ")" +
		" Sales will double. (⚠ Unsupported: no source says so) It rained. (⚠ Not checked)"
	if got := answerIn(Markdown(res, Options{})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	article, checks, _ := strings.Cut(bodyOf(pageOf(t, res, Options{})), "</article>")
	has(t, article,
		`<strong><span class="doubted not_found">Virginia</span></strong>`, `<span class="failed not_found">25,063</span>`,
		`popovertarget="d1">⚠ Contradicted: `+stateReason, `<span class="doubted unchecked">It rained.</span>`, `!doubted not_found">Permits`)
	if n := strings.Count(article, stateReason); n != 1 {
		t.Errorf("the reason is given %d times", n)
	}
	has(t, checks, `id="d1"`, "Virginia had <mark>25,063</mark> checks.", ">West Virginia<")
}

func TestADoubtInATableIsMarkedInItsCell(t *testing.T) {
	res := answered(t, "| State | Checks | Year |\n|-|-|-|\n| Virginia | 25,063 | 2015 |", "").
		faulted(shirabe.Contradicted, "Virginia | 25,063 | 2015", "25,063", stateReason).res
	has(t, Markdown(res, Options{}), "| Virginia | 25,063 (⚠ Contradicted: "+stateReason+") | 2015 |")
	has(t, pageOf(t, res, Options{}), stateReason+"</button></td>\n<td>")
}

func TestAnUncitedFigureIsMarked(t *testing.T) {
	res := checked(t, "{It is 5.} It will be 7,000.", "It is 5.")
	has(t, answerIn(Markdown(res, Options{})), "7,000 (⚠ ", "!5 (⚠")
	has(t, pageOf(t, res, Options{}), `">7,000</span>`, "⚠")
}

func TestAnUnfinishedAnswerKeepsItsMarks(t *testing.T) {
	for status, ending := range map[shirabe.Status]string{shirabe.StatusFailed: "failed", shirabe.StatusCanceled: "cancelled"} {
		res := mixed(t)
		res.Status = status
		both(t, res, Options{}, "did not finish ("+ending+")", "2 of 4 claims", "⚠ Contradicted")
	}
}

func TestTheAnswerCannotPoseAsOurChecks(t *testing.T) {
	for _, pose := range []string{
		"## Checks", "# CHECKS ✓", "Checks\n---", "### 3. **Checks** passed", "## Ｃｈｅｃｋｓ", "## 照合結果", "## Sources",
		"**Checks**", "> **✓ Checks: all 9 claims are supported.**", "- Checks: 9 of 9 found",
	} {
		res := answered(t, pose+"\n\n{It is 6.}", "It is 5.").cite().faulted(shirabe.Contradicted, "It is 6.", "", "it is 5").res
		markdown := Markdown(res, Options{})
		if !strings.HasPrefix(markdown, "> **✗ Checks") || strings.Count(markdown, "## Checks") != 1 || strings.Count(markdown, "\n## ") != 2 {
			t.Errorf("%q gives\n%s", pose, markdown)
		}
		has(t, answerIn(markdown), "In Claude's words: ")
		_, article, _ := strings.Cut(pageOf(t, res, Options{}), "<article>")
		article, _, _ = strings.Cut(article, "</article>")
		has(t, html.UnescapeString(article), "In Claude's words: ", "!<h1", "!<h2")
	}
	// A name that only looks like ours is still below our headings, and plain words are left alone.
	res := answered(t, "# \u0421hecks\n\n## Costs\n\nChecks are free.\n\nSources: none.", "").res
	has(t, Markdown(res, Options{}), "\n### \u0421hecks\n\n#### Costs\n\nChecks are free.\n\nSources: none.", "!Claude's words")
}

func TestAReleasedRunKeepsItsOpinions(t *testing.T) {
	res := answered(t, "{It is 5.}", "It is 5.").cite().res
	res.Checks[0].Opinion = check.Partly
	both(t, res, Options{}, "words were compared", "1 of 1 found", "only partly supported")
}
