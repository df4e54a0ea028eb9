package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
	"github.com/shirabe-agent/shirabe/tools/github"
)

func openPull(t *testing.T) (*githubtest.Server, *PullRequest) {
	t.Helper()
	gh := githubtest.NewServer()
	t.Cleanup(gh.Close)
	gh.AddPull("Look users up")
	gh.PageSize, gh.Files = 1, []githubapi.PullFile{{Path: "logo.png"}, {Path: "user.go", Patch: userHunk}}
	cfg := github.Config{Token: githubtest.Token, URL: gh.URL, Wait: func(context.Context, time.Duration) error { return nil }}
	return gh, must(OpenPullRequest(t.Context(), cfg, githubtest.Repo+"#1"))
}

func reportOf(findings ...Finding) *Report {
	return &Report{Findings: findings, Complete: true, Reviewed: []string{"user.go"}}
}

func TestPostDoesNotRepeatItself(t *testing.T) {
	gh, pull := openPull(t)
	inside := Finding{injection(), Exact}
	outside := Finding{Claim{Path: "route.go", Line: 3, Severity: High, Title: "Unchecked input", Code: "user(id)"}, Exact}
	must(pull.Post(t.Context(), reportOf(inside, outside)))
	if first := gh.Reviews[0]; len(first.Comments) != 1 || first.Comments[0].Line != 11 || first.CommitID == "" {
		t.Fatalf("got %+v", first)
	}
	wantContains(t, gh.Reviews[0].Body, "Unchecked input", "route.go:3")
	wantContains(t, gh.Reviews[0].Comments[0].Body, "**CRITICAL**: SQL injection", "`1 OR 1=1`")

	// A push moves the code, and Claude words and quotes it differently.
	moved := strings.Replace(userHunk, "+10,4", "+50,4", 1)
	gh.Files[1].Patch = moved
	inside.Line, inside.Title, inside.Severity, inside.Code = 51, "The query is built from input", High, query+"\ndefer rows.Close()"
	outside.Line, outside.Title = 9, "id is not validated"
	if posted := must(pull.Post(t.Context(), reportOf(inside, outside))); posted.Sent || len(gh.Writes) != 1 {
		t.Fatalf("posted again: %+v", gh.Reviews[1:])
	}

	// The same mistake is made again, higher up.
	gh.Files[1].Patch = "@@ -1,1 +1,2 @@\n func admin(id string) {\n+\t" + query + "\n" + moved
	copied := Finding{injection(), Exact}
	copied.Line = 2
	posted := must(pull.Post(t.Context(), reportOf(copied, inside, outside)))
	if posted.New != 1 || gh.Reviews[1].Comments[0].Line != 2 {
		t.Errorf("got %+v", gh.Reviews[1])
	}

	if posted := must(pull.Post(t.Context(), &Report{Unreviewed: []Skip{{"user.go", "Claude refused"}}})); !posted.Sent {
		t.Fatal("an unfinished review went unsaid")
	}
	wantContains(t, gh.Reviews[2].Body, "INCOMPLETE", "user.go (Claude refused)")
}

func TestPostIgnoresMarkersFromOtherPeople(t *testing.T) {
	deleted := githubapi.User{}
	for _, author := range []githubapi.User{{Login: "contributor", Type: "User"}, {Login: "imported", Type: "Mannequin"}, deleted} {
		gh, pull := openPull(t)
		r := reportOf(Finding{injection(), Exact})
		must(pull.Post(t.Context(), r))
		gh.Reviews[0].User = author
		if posted := must(pull.Post(t.Context(), r)); posted.New != 1 {
			t.Errorf("%+v silenced a finding", author)
		}
	}
}

func TestPostUsesTheLinesOfGitHubsDiff(t *testing.T) {
	gh, pull := openPull(t)
	merged := Finding{injection(), Exact}
	merged.Line = 30
	must(pull.Post(t.Context(), reportOf(merged)))
	if gh.Reviews[0].Comments[0].Line != 11 {
		t.Errorf("got %+v", gh.Reviews[0])
	}
}

func TestPostFallsBackToTheSummary(t *testing.T) {
	gh, pull := openPull(t)
	fake := gh.Config.Handler
	gh.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			gh.Files = nil // a push has landed
		}
		fake.ServeHTTP(w, r)
	})
	findings := []Finding{{injection(), Exact}}
	for i := range 60 {
		findings = append(findings, Finding{Claim{Path: "x.go", Severity: Low, Code: fmt.Sprint(i), Detail: strings.Repeat("long ", 1000)}, Unlocated})
	}
	must(pull.Post(t.Context(), reportOf(findings...)))
	wantContains(t, gh.Reviews[0].Body, "SQL injection", "user.go:11", "no room here")
}

func TestPostWithAReadOnlyToken(t *testing.T) {
	gh, pull := openPull(t)
	gh.ReadOnly = true
	if _, err := pull.Post(t.Context(), reportOf()); !errors.Is(err, ErrReadOnly) {
		t.Errorf("got %v", err)
	}
}
