package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

const (
	policy = "The hotel limit is $150 a night.\n"
	// The researcher below gives the hotel limit whatever it is asked.
	threeQuestions = `{"id": "hotel", "question": "What is the hotel limit?", "answer": "$150", "pages": [1]}
{"id": "meals", "question": "What is the meal limit?", "answer": "The documents do not say (kestrel)"}
{"question": "And the hotel limit, with a slip?", "answer": "$150", "docs": "policies"}
`
)

func folderOf(t *testing.T, content map[string]string) string {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	folder := t.TempDir()
	for name, text := range content {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func researcherAndGrader(r *claudetest.Request) claudetest.Reply {
	if r.System == graderPrompt {
		var s submission
		if json.Unmarshal([]byte(r.Task()), &s) != nil {
			return claudetest.Fail(http.StatusBadRequest)
		}
		return claudetest.Say(fmt.Sprintf(`{"reason":"It gives a figure.","right":%t}`, strings.Contains(s.Report, s.Reference)))
	}
	switch {
	case len(r.Messages) == 1:
		return claudetest.Call("search_files", `{"query":"limit kestrel"}`)
	case len(r.Messages) == 3 && strings.Contains(r.Task(), "slip"):
		return claudetest.Turn(claudetest.Cite("The hotel limit is $510.", "hotel limit"))
	}
	return claudetest.Turn(claudetest.Cite("The hotel limit is $150.", "hotel limit"))
}

func sit(t *testing.T, srv *claudetest.Server, o options) (string, error) {
	t.Helper()
	srv.Judge(claudetest.Verdicts(func(*claudetest.Request, string) (string, string) { return "supported", "" }))
	o.client, o.parallel = connect(srv.URL), 1
	if o.maxCost == 0 {
		o.maxCost = defaultCap
	}
	var out strings.Builder
	err := run(t.Context(), &out, optedIn, o)
	return out.String(), err
}

func wantLines(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^` + pattern).MatchString(out) {
			t.Errorf("no line matches %s in:\n%s", pattern, out)
		}
	}
}

func TestAnExamPrintsAccuracyAndDollars(t *testing.T) {
	srv := serve(t, func(r *claudetest.Request) claudetest.Reply {
		if len(r.Tools) > 0 && strings.Contains(string(r.Body), "do not say") {
			t.Error("the researcher was shown the answers")
		}
		return researcherAndGrader(r)
	})
	reports := t.TempDir()
	folder := folderOf(t, map[string]string{"questions.jsonl": threeQuestions, "policies/travel.md": policy})
	out, err := sit(t, srv, options{questions: folder, reports: reports})
	if err != nil {
		t.Fatal(err, out)
	}
	wantLines(t, out,
		`right +1 +"hotel" +\$0\.\d+ +green +2 turns +[1-9]\d+ tokens$`,
		`WRONG +2 +"meals" .* green .* "It gives a figure\."$`,
		`right +3 +"line 3" .* 3 turns .* repaired$`,
		`claude-\S+ answered 2 of 3 right \(67%\)`,
		`Median: 2 turns`,
		`Wrong with a green badge: 1\. Right without one: 0\. Sent back for a repair: 1\.`,
		regexp.QuoteMeta(fmt.Sprintf("Spent $%.4f of $5,", srv.Bill().Dollars)),
	)
	saved, err := os.ReadFile(filepath.Join(reports, "002.md"))
	if err != nil || !strings.Contains(string(saved), "What is the meal limit?") {
		t.Errorf("the second report is %q: %v", saved, err)
	}
}

func TestAQuestionThatHadNoChanceIsNeitherRightNorWrong(t *testing.T) {
	folder := folderOf(t, map[string]string{"questions.jsonl": threeQuestions, "policies/travel.md": policy})
	t.Run("the cap", func(t *testing.T) {
		const maxCost = 0.001
		srv := serve(t, researcherAndGrader)
		out, err := sit(t, srv, options{questions: folder, maxCost: maxCost})
		wantLines(t, out, `NOT RUN +1 .*raise -max-cost`)
		if err == nil || strings.Contains(out, "answered") || srv.Bill().Dollars > maxCost {
			t.Errorf("the error is %v and the bill $%v, after:\n%s", err, srv.Bill().Dollars, out)
		}
	})
	t.Run("the key", func(t *testing.T) {
		srv := serve(t, func(*claudetest.Request) claudetest.Reply { return claudetest.Fail(http.StatusUnauthorized) })
		out, err := sit(t, srv, options{questions: folder})
		wantLines(t, out, `NOT RUN +3 .*the key was refused`)
		if err == nil || err.Error() != "3 of 3 questions were not graded" {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestQuestionsAsASpreadsheetSavesThem(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"Questions.CSV":      "\ufeffTravel questions;\r\n\r\nQuestion;Answer\r\nWhat is the hotel limit?;$150\r\n;\r\n",
		"policies/travel.md": policy,
	})
	out, err := sit(t, serve(t, researcherAndGrader), options{questions: folder})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, out, `\S+ answered 1 of 1 right`)
}

func TestAMistakeInAnExamCostsNothing(t *testing.T) {
	const one = `{"question": "Why?", "answer": "Because."}`
	for want, tt := range map[string]struct {
		list, document string
		change         func(*options)
	}{
		"has no subfolder":           {list: one, document: "travel.md"},
		"exactly one of":             {list: one, document: "questions.csv"},
		`"answer"`:                   {list: `{"question": "Why?"}`, document: "a/b.md"},
		"line 2 needs a question":    {list: one + "\n" + `{"question": "How?", "answer": " "}`, document: "a/b.md"},
		`docs is ".."`:               {list: `{"question": "Why?", "answer": "So.", "docs": ".."}`, document: "a/b.md"},
		"one model at a time":        {one, "a/b.md", func(o *options) { o.models = "claude-haiku-5-5,claude-sonnet-5-6" }},
		"would be read as documents": {one, "a/b.md", func(o *options) { o.reports = filepath.Join(o.questions, "out") }},
		"-questions takes a folder":  {one, "a/b.md", func(o *options) { o.questions += "/questions.jsonl" }},
	} {
		t.Run(want, func(t *testing.T) {
			o := options{questions: folderOf(t, map[string]string{"questions.jsonl": tt.list, tt.document: policy})}
			if tt.change != nil {
				tt.change(&o)
			}
			srv := serve(t, researcherAndGrader)
			_, err := sit(t, srv, o)
			if err == nil || !strings.Contains(err.Error(), want) || srv.Bill().Dollars != 0 {
				t.Errorf("the error is %v and the bill $%v", err, srv.Bill().Dollars)
			}
		})
	}
}
