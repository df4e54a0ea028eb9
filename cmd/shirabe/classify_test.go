package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/store"
)

// labelByWord answers as the text says to, and is in doubt about "vague" at first.
func labelByWord(r *claudetest.Request) claudetest.Reply {
	label, confidence := "billing", 0.9
	switch text := r.Task(); {
	case strings.Contains(text, "refuse"):
		return claudetest.Refuse("cyber")
	case strings.Contains(text, "vague") && strings.Contains(r.Model, "haiku"):
		label, confidence = "other", 0.3
	case strings.Contains(text, "荷物"):
		label = "配送"
	}
	urgent := ""
	if strings.Contains(r.System, "urgent") {
		urgent = `,"urgent":"no"`
	}
	return claudetest.Say(fmt.Sprintf(`{"label":%q,"confidence":%v%s}`, label, confidence, urgent))
}

func numberedInquiries(n int) (input, labelled string) {
	var in, out strings.Builder
	for i := range n {
		fmt.Fprintf(&in, "%d,charge %d\n", i, i)
		fmt.Fprintf(&out, "%d,charge %d,billing,0.9,\n", i, i)
	}
	return "id,text\n" + in.String(), "\uFEFFid,text,label,confidence,error\n" + out.String()
}

func TestClassify(t *testing.T) {
	u := userOf(t, claudetest.NewServerFunc(labelByWord))
	u.write("in.csv", "Inquiries\r\n\r\nid;件名;Body;label\r\n007;荷物;\"two\r\nlines\";x\r\n2;;=vague;\r\n3;;;y\r\n4;refuse;-5;\r\n")
	args := []string{"classify", "in.csv", "--labels", "billing、配送", "--field", "urgent=yes,no: needs an answer today"}
	const want = "id;件名;Body;input_label;label;confidence;error;urgent\n007;荷物;\"two\nlines\";x;配送;0.9;;no\n2;;'=vague;;billing;0.9;;no\n" +
		"3;;;y;;;there is no text to classify;\n4;refuse;-5;;;;Claude refused (cyber);\n"
	out := u.run(0, args...)
	equal(t, "stdout", out.stdout, want)
	contains(t, out.stderr, "line 3 is the header", `"件名" and "Body"`, "Asking claude-haiku-5-5 about 3 texts, for about $", "Asking claude-sonnet-5-6 about 1 text", "1 row failed", "2 of 4 rows labelled")
	contains(t, u.api.LastRequest().System, "urgent (yes, no): needs an answer today")

	u.run(0, append(args, "-o", "out.xlsx")...)
	equal(t, "requests, with the refusal tried again", len(u.api.Requests()), 5)
	costs := decode[[]store.CostRow](u.run(0, "cost", "--group-by", "agent", "--json"))
	equal(t, "the job in `cost`", fmt.Sprintf("%s %d %.9f", costs[0].Agent, costs[0].Requests, costs[0].Cost), fmt.Sprintf("classify 5 %.9f", u.api.Bill().Dollars))
	contains(t, u.run(2, "resume", "last").stderr, "`shirabe classify`; repeat that command")
	contains(t, u.run(0, "show", "last").stdout, "classify · done", "cap $5")
	contains(t, u.run(0, "read", "out.xlsx").stdout, "| 007 | 荷物 |", "| =vague |")
	if _, err := os.Stat(filepath.Join(u.home, ".local", "share", "shirabe", "classify.db")); err != nil {
		t.Error(err)
	}

	res := u.piping(`{"n":1,"text":"荷物"}`).run(0, "classify", "-", "--labels", "billing,配送", "--json", "--no-store").result()
	var output struct{ Rows []struct{ Label string } }
	if err := json.Unmarshal(res.Output, &output); err != nil || res.Status != shirabe.StatusDone || res.Cost == 0 || fmt.Sprint(output.Rows) != "[{配送}]" {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestClassifyLabelFiles(t *testing.T) {
	u := userOf(t, claudetest.NewServerFunc(labelByWord))
	u.write("in.csv", "text\nhello\n")
	const described, examples = "- billing: Charges, refunds\n", "  <example>a</example>\n  <example>b</example>\n"
	for _, tt := range []struct{ name, text, want string }{
		{"labels.txt", "\uFEFF# ours\r\nbilling: Charges, refunds\r\n\r\narea:2\r\n", described},
		{"list.yaml", "- {name: billing, description: 'Charges, refunds', examples: [a, b]}\n- area:2\n", described + examples},
		{"map.json", `{"billing": {"description": "Charges, refunds", "examples": ["a", "b"]}, "area:2": null}`, described + examples},
		{"labels.csv", "Label;Description;Example\nbilling;Charges, refunds;a\narea:2\nbilling;;b\n", described + examples},
	} {
		u.run(0, "classify", "in.csv", "--no-store", "--labels", "@"+u.write(tt.name, tt.text))
		contains(t, u.api.LastRequest().System, "<labels>\n"+tt.want+"- area:2\n- other\n</labels>")
	}
}

func TestClassifyBadInput(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id,text,none\n1,hello,\n")
	u.write("odd.csv", "id,words\n1,hello\n")
	u.write("sjis.csv", "text\n\x90\xbf\x8b\x81\n")
	u.write("typo.yaml", "- name: a\n  describe: b\n")
	for args, want := range map[string]string{
		"in.csv":                                "give the labels",
		"in.csv --labels typo.yaml":             "--labels @typo.yaml",
		"in.csv --labels @typo.yaml":            "describe",
		"in.csv --labels a,A":                   "given twice",
		"in.csv --labels a --field urgent":      "urgent=yes,no",
		"in.csv --labels a --column body":       `the columns are "id", "text", "none"`,
		"in.csv --labels a --column none":       "every row is empty",
		"in.csv --labels a -o ./in.csv":         "is the input",
		"in.csv --labels a -o no/out.csv":       "cannot write",
		"in.csv --labels a --threshold 70":      "from 0 to 1",
		"in.csv --labels a --batch --no-store":  "leave out --no-store",
		"odd.csv --labels a":                    "--column",
		"sjis.csv --labels a":                   "--encoding",
		"absent.csv --labels a --json -o a.csv": "check the path",
	} {
		out := u.run(2, strings.Fields("classify "+args)...)
		contains(t, out.stderr, want)
		equal(t, "stdout", out.stdout, "")
	}
	equal(t, "requests", len(u.api.Requests()), 0)

	u.api.RequireKey("another")
	u.write("out.csv", "earlier")
	contains(t, u.run(1, "classify", "sjis.csv", "--encoding", "shift_jis", "--labels", "a", "-o", "out.csv").stderr, "check the API key")
	equal(t, "the earlier output", u.read("out.csv"), "earlier")
}

func TestClassifyGoesOnAfterTheCapAndAKill(t *testing.T) {
	var answered atomic.Int64
	u := userOf(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if answered.Add(1) == 15 {
			return labelByWord(r).Stall()
		}
		return labelByWord(r).UseAllTokens()
	}))
	input, labelled := numberedInquiries(20)
	u.write("in.csv", input)
	args := []string{"classify", "in.csv", "--labels", "billing", "-o", "out.csv", "--concurrency", "1"}

	res := u.run(3, append(args, "--max-cost", "0.01", "--json")...).result()
	if res.Status != shirabe.StatusLimit || res.Reason != "max_cost" || u.api.Bill().Dollars > 0.01 {
		t.Errorf("got %+v for $%v", res, u.api.Bill().Dollars)
	}
	contains(t, u.read("out.csv"), "\n0,charge 0,billing,0.9,\n", "\n19,charge 19,,,not classified yet: stopped at the spending cap")

	p := u.start(args...)
	p.reaches(u.api, 15)
	if err := p.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = p.cmd.Wait()
	u.run(0, args...)
	equal(t, "the output", u.read("out.csv"), labelled)
	equal(t, "requests, with the one that was in flight", len(u.api.Requests()), 21)
}

func TestClassifyBatch(t *testing.T) {
	u := userOf(t, claudetest.NewServerFunc(labelByWord))
	u.api.SetBatchTime(time.Hour)
	input, labelled := numberedInquiries(5)
	u.write("in.csv", input)
	args := []string{"classify", "in.csv", "--labels", "billing", "-o", "out.csv", "--batch"}

	equal(t, "status", u.run(5, append(args, "--no-wait", "--json")...).result().Status, shirabe.StatusWaiting)
	contains(t, u.run(3, append(args, "--timeout", "700ms")...).stderr, "time limit; repeat the command")
	u.api.Advance(time.Hour)
	u.run(0, args...)
	equal(t, "the output", u.read("out.csv"), labelled)
	equal(t, "batches", u.api.Batches(), 1)
	equal(t, "requests", len(u.api.Requests()), 5)
}

func TestClassifyThatGetsNowhereKeepsEarlierOutput(t *testing.T) {
	t.Parallel()
	u := userOf(t, always(claudetest.Say("{}").Stall()))
	u.write("in.csv", "text\ncharged twice\n")
	u.write("out.csv", "yesterday's labels")
	args := []string{"classify", "in.csv", "--labels", "billing", "-o", "out.csv"}
	contains(t, u.run(2, append(args, "--max-cost", "0.000001")...).stderr, "raise --max-cost")
	u.run(3, append(args, "--timeout", "200ms")...)
	equal(t, "the earlier output", u.read("out.csv"), "yesterday's labels")
}

func TestClassifyWithEveryRowRefused(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(labelByWord))
	const refused = "id,text\n1,refuse this\n2,\n3,refuse that\n"
	out := u.piping(refused).run(4, "classify", "-", "--labels=billing", "--json")
	equal(t, "the status", out.result().Status, shirabe.StatusRefused)
	contains(t, out.stderr, "cyber")
	u.piping(refused+"4,"+strings.Repeat("a", 200_001)).run(1, "classify", "-", "--labels=billing")
}

func TestClassifyKeepsAWorkbooksNumbers(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(labelByWord))
	// LibreOffice saved it, with a date, a time, a percentage and dollars in each row.
	input, err := filepath.Abs("testdata/dated.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	u.run(0, "classify", input, "--labels", "billing", "-o", "out.xlsx")
	sheets, err := extract.Sheets(t.Context(), []byte(u.read("out.xlsx")), true)
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for _, number := range sheets[0].Numbers[1] {
		values = append(values, fmt.Sprintf("%.3f", number.Value))
	}
	equal(t, "the numbers, with the confidence", strings.Join(values, " "), "46113.000 46113.573 0.125 1234.560 0.900")
	contains(t, strings.Join(sheets[0].Rows[1], "|"), "|2026-04-01|", "|12.50%|$1,234.56|")
}
