package github_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
	"github.com/shirabe-agent/shirabe/tools/github"
)

func TestTools(t *testing.T) {
	gh := githubtest.NewServer()
	defer gh.Close()
	gh.Add("決済が失敗する", strings.Repeat("長い説明。", 100)).Comments = 25
	gh.Add("Login is slow", "")
	gh.Add("Login secrets", "").RepositoryURL = gh.URL + "/repos/acme/private"
	gh.Transfer(gh.Add("Payroll", "").Number)
	for i := range 25 {
		gh.Comments[1] = append(gh.Comments[1], githubapi.Comment{Body: fmt.Sprintf("Note %d.", i+1)})
	}
	tools, err := github.Tools(github.Config{URL: gh.URL}, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ tool, input, want, not string }{
		{"github_issues", `{"repo":"acme/shop","limit":1}`, "not all of them", "Login"},
		{"github_issues", `{"repo":"acme/shop","state":"closed"}`, "found: 0", "Login"},
		{"github_issues", `{"repo":"acme/shop","since":"May"}`, "YYYY-MM-DD", "Login"},
		{"github_issues", `{"repo":"acme/shop","labels":["slow, at times"]}`, "has a comma", "found: 0"},
		{"github_issues", `{"repo":"acme/../../user"}`, "OWNER/REPO", "Login"},
		{"github_search_issues", `{"repo":"acme/shop","query":"login repo:acme/private"}`, "Login is slow", "secrets"},
		{"github_issue", `{"repo":"acme/shop","number":1}`, "Continue with offset 21", "Note 21."},
		{"github_issue", `{"repo":"acme/shop","number":1,"offset":21}`, "Note 25.", "Note 20."},
		{"github_issue", `{"repo":"acme/shop","number":9}`, "404", "Login"},
		{"github_issue", `{"repo":"acme/shop","number":4}`, "has moved", "Payroll"},
	} {
		srv := claudetest.NewServer(claudetest.Call(tt.tool, tt.input), claudetest.Say("Done."))
		agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, APIKey: "test", Tools: tools})
		if err == nil {
			_, err = agent.Run(t.Context(), "Look.")
		}
		if got := srv.LastToolResult(); err != nil || !strings.Contains(got, tt.want) || strings.Contains(got, tt.not) {
			t.Errorf("%s %s: %v, %q", tt.tool, tt.input, err, got)
		}
		srv.Close()
	}
}

func TestASearchWaitsAfterPrivateTextFromElsewhere(t *testing.T) {
	gh := githubtest.NewServer()
	defer gh.Close()
	gh.Add("Login is slow", "")
	tools, err := github.Tools(github.Config{URL: gh.URL}, "acme/shop")
	if err != nil {
		t.Fatal(err)
	}
	payroll := func(context.Context, struct{}) (string, error) { return "Ito earns 9m.", nil }
	tools = append(tools, shirabe.NewTool("payroll", "Read the payroll.", payroll, shirabe.Private()))
	attach := shirabe.Attach(shirabe.Attachment{Name: "plan.txt", Data: []byte("We merge in May.")})
	for _, tt := range []struct {
		first   string
		options []shirabe.RunOption
		want    error
	}{
		{"github_issues", nil, nil},
		{"payroll", nil, shirabe.ErrWaiting},
		{"github_issues", []shirabe.RunOption{attach}, shirabe.ErrWaiting},
	} {
		srv := claudetest.NewServer(claudetest.Call(tt.first, `{}`), claudetest.Call("github_search_issues", `{"query":"login"}`), claudetest.Say("Done."))
		agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, APIKey: "test", Tools: tools})
		if err == nil {
			_, err = agent.Run(t.Context(), "Look.", tt.options...)
		}
		if !errors.Is(err, tt.want) {
			t.Errorf("after %s and %d attachments: got %v, want %v", tt.first, len(tt.options), err, tt.want)
		}
		srv.Close()
	}
}
