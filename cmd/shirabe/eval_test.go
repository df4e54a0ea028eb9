package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/eval"
)

func TestEvalAnAgent(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		switch {
		case r.Effort == "low":
			return claudetest.Say("About 40.")
		case r.Turn() == 0:
			return claudetest.Call("calculate", `{"expression":"6*7"}`)
		}
		return claudetest.Say("It is " + r.ToolResults()[0].Text + ".")
	}))
	u.write("cases.jsonl", strings.Repeat(`{"input":"6 times 7?","text":"42","tool_calls":["calculate"]}`+"\n", 6))
	out := u.run(0, "eval", "cases.jsonl", "--model", "claude-opus-5-6,claude-haiku-5-5", "--effort", "low", "--effort", "high")
	contains(t, out.stdout, "0/6", "6/6", "61%-100%", "--model claude-haiku-5-5 --effort high")
	contains(t, u.run(0, "cost", "--group-by", "model").stdout, "claude-opus-5-6", "claude-haiku-5-5")

	sent := len(u.api.Requests())
	contains(t, u.run(2, "eval", "cases.jsonl", "--effort", "high,hihg").stderr, "hihg")
	contains(t, u.run(2, "eval", "absent.jsonl").stderr, "absent.jsonl")
	equal(t, "the requests after mistakes", len(u.api.Requests()), sent)
}

func TestEvalACorrectedSheet(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply {
		return claudetest.Say(`{"label":"請求","confidence":0.2}`)
	}))
	u.write("sheet.csv", "本文,label,confidence,error\n二重に請求された,請求,0.9,\nまだ届かない,配送,0.6,\n読めない行,,,failed\n")
	out := u.run(0, "eval", "sheet.csv", "--effort", "low", "--json")
	equal(t, "the status", out.result().Status, "done")
	equal(t, "the output tokens", out.result().Usage.OutputTokens, u.api.Bill().Output)
	report := decode[struct{ Output eval.Report }](out).Output
	equal(t, "the cases passed", report.Rows[0].Passed, 1)
	contains(t, report.Rows[0].Failures[0].Fault, "配送")
	contains(t, out.stderr, "The labels in the cases: 請求, 配送")
	contains(t, u.run(2, "eval", "sheet.csv", "--labels", "請求,配達").stderr, `"配送", which is not one of the labels`)
	equal(t, "the stored runs", len(decode[[]shirabe.RunInfo](u.run(0, "runs", "--json"))), 1)
	equal(t, "the requests, with no escalation", len(u.api.Requests()), 2)
	equal(t, "the status with a damaged store", u.with("SHIRABE_DB="+u.write("runs.db", "not a database")).run(1, "eval", "sheet.csv", "--column", "本文", "--json").result().Status, "failed")
}

func TestEvalGradesACaseThatReachesItsAgentsOwnCap(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if r.Task() == "Dear" && r.ToolChoice != "none" {
			return claudetest.Call("calculate", fmt.Sprintf(`{"expression":"%d"}`, r.Turn())).UseAllTokens()
		}
		return claudetest.Say("Done.")
	}))
	u.write("thrifty.md", "---\nlimits: {max_cost: 0.1, max_tokens: 2000}\n---\nSpend little.")
	u.write("cases.jsonl", `{"input":"Dear","text":"Done"}`+"\n"+`{"input":"Cheap","text":"Done"}`)
	contains(t, u.run(0, "eval", "cases.jsonl", "--agent=thrifty.md", "--effort=low", "--max-cost=4").stdout, "1/2")
}

func TestEvalComparesBudgetsAndGates(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if r.Task() == "Hard" && gjson.GetBytes(r.Body, "thinking.budget_tokens").Int() < 2000 {
			return claudetest.Say("No idea.")
		}
		return claudetest.Say("42")
	}))
	u.write("cases.jsonl", `{"id":"hard one","input":"Hard","text":"42"}`+"\n"+`{"input":"Easy","text":"42"}`)
	evaluate := func(code int, budgets, rate string) output {
		return u.run(code, "eval", "cases.jsonl", "--model", "claude-haiku-4-5", "--thinking-budget", budgets, "--min-pass-rate", rate)
	}
	out := evaluate(6, "1024,4096", "90%")
	contains(t, out.stdout, "BUDGET", "1/2", "2/2", "--thinking-budget 1024:\n  - hard one: the answer lacks \"42\"")
	contains(t, out.stderr, "--thinking-budget 1024 passed 1 of 2")
	equal(t, "the requests", len(u.api.Requests()), 4)
	evaluate(0, "1024,4096", "0.5")
	contains(t, evaluate(2, "1024", "90").stderr, "90% or 0.9")
}
