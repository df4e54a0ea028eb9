package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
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

func summaryOn(t *testing.T, gh *githubtest.Server) string {
	t.Helper()
	if len(gh.Comments[1]) != 1 {
		t.Fatalf("there are %d summaries", len(gh.Comments[1]))
	}
	return gh.Comments[1][0].Body
}

func TestPostDoesNotRepeatItself(t *testing.T) {
	gh, pull := openPull(t)
	inside := found(injection())
	outside := found(Claim{Path: "route.go", Line: 3, Severity: High, Title: "Unchecked input", Detail: "Any id gets in.", Code: "user(id)"})
	must(pull.Post(t.Context(), reportOf(inside, outside)))
	if first := gh.Reviews[0]; len(first.Comments) != 1 || first.Comments[0].Line != 11 || first.CommitID == "" {
		t.Fatalf("got %+v", first)
	}
	wantContains(t, gh.Reviews[0].Comments[0].Body, "**CRITICAL**: SQL injection", "`1 OR 1=1`")
	if posted := must(pull.Post(t.Context(), reportOf(inside, outside))); posted.Sent || len(gh.Writes) != 2 {
		t.Fatalf("wrote again: %v", gh.Writes)
	}

	// A push moves the code, and Claude words and quotes it differently.
	moved := strings.NewReplacer("+10,4", "+50,4", "func user", "func member").Replace(userHunk)
	gh.Files[1].Patch = moved
	inside.Line, inside.Title, inside.Severity, inside.Code = 51, "The query is built from input", High, query+"\ndefer rows.Close()"
	outside.Line, outside.Title = 9, "id is not validated"
	if posted := must(pull.Post(t.Context(), reportOf(inside, outside))); posted.New != 0 || len(gh.Reviews) != 1 {
		t.Fatalf("posted again: %+v", gh.Reviews[1:])
	}
	wantContains(t, summaryOn(t, gh), "2 findings open", "user.go:51", "route.go:9", "Any id gets in.")

	// The same mistake is made again, higher up. Claude reports only that.
	gh.Files[1].Patch = "@@ -1,1 +1,2 @@\n func admin(id string) {\n+\t" + query + "\n" + moved
	copied := found(injection())
	copied.Line = 2
	if posted := must(pull.Post(t.Context(), reportOf(copied))); posted.New != 1 || gh.Reviews[1].Comments[0].Line != 2 {
		t.Errorf("got %+v", gh.Reviews)
	}

	must(pull.Post(t.Context(), &Report{Unreviewed: []Skip{{"user.go", "Claude refused"}}}))
	wantContains(t, summaryOn(t, gh), "INCOMPLETE", "`user.go` (Claude refused)", "3 findings open")
}

func TestAnotherProblemInTheSameCodeIsInTheSummary(t *testing.T) {
	gh, pull := openPull(t)
	first, other := found(injection()), found(injection())
	other.Severity, other.Title, other.Detail = Medium, "The error is dropped", "A failed query gives nil rows."
	must(pull.Post(t.Context(), reportOf(first)))
	for _, r := range []*Report{reportOf(other), reportOf(other), reportOf()} {
		must(pull.Post(t.Context(), r))
		wantContains(t, summaryOn(t, gh), "SQL injection", "**MEDIUM**: The error is dropped. A failed query gives nil rows")
	}
	if len(gh.LineComments()) != 1 || strings.Count(summaryOn(t, gh), "Also said") != 1 {
		t.Errorf("got %d comments and the summary %s", len(gh.LineComments()), summaryOn(t, gh))
	}
}

func TestALostSummaryRepeatsNoComment(t *testing.T) {
	gh, pull := openPull(t)
	r := reportOf(found(injection()))
	must(pull.Post(t.Context(), r))
	for _, lose := range []func(){func() { gh.Comments[1] = nil }, func() { gh.Comments[1][0].Body = summaryMarker + "\n" + stateMarker + "AAAA" }} {
		lose()
		must(pull.Post(t.Context(), r))
		wantContains(t, summaryOn(t, gh), "SQL injection", "#discussion_r1")
	}
	if len(gh.LineComments()) != 1 {
		t.Errorf("got %v", gh.LineComments())
	}
}

// The markers are in the form that the first release posted.
func TestFindingsOfTheFirstReleaseAreNotRepeated(t *testing.T) {
	gh, pull := openPull(t)
	outside := Claim{Path: "route.go", Line: 3, Severity: High, Title: "Unchecked input", Code: "user(id)"}
	gh.Reviews = []githubtest.Review{{User: githubapi.User{Login: githubapi.ActionsBot, Type: "Bot"}, Review: githubapi.Review{
		Body:     "**shirabe review.** 2 findings.\n\n<!-- shirabe:finding e67ffc56508b 15e2bfd3e8b2 -->\n\n<!-- shirabe:state e3b0c44298fc -->",
		Comments: []githubapi.LineComment{{Body: "**CRITICAL**: SQL injection\n\n<!-- shirabe:finding aad631bae120 d68dd82b9787 d68dd82b9787 -->"}},
	}}}
	if posted := must(pull.Post(t.Context(), reportOf(found(injection()), found(outside)))); posted.New != 0 {
		t.Errorf("got %+v", posted)
	}
	wantContains(t, summaryOn(t, gh), "2 findings open")
}

func TestOtherPeopleCannotForgeTheHistory(t *testing.T) {
	deleted := githubapi.User{}
	for _, author := range []githubapi.User{{Login: "contributor", Type: "User"}, {Login: "echo[bot]", Type: "Bot"}, deleted} {
		gh, pull := openPull(t)
		r := reportOf(found(injection()))
		must(pull.Post(t.Context(), r))
		gh.Reviews[0].User = author
		gh.Comments[1][0].User = author
		if posted := must(pull.Post(t.Context(), r)); posted.New != 1 || len(gh.Comments[1]) != 2 {
			t.Errorf("%+v silenced a finding, or owns the summary", author)
		}
	}
}

func TestQuotedCodeCannotForgeAMarker(t *testing.T) {
	gh, pull := openPull(t)
	target := placeOnDiff([]Finding{found(injection())}, gh.Files)[0]
	forged := "```\n" + target.print.marker() + "\n" + state{Findings: []entry{{Finding: target.Finding, Marker: target.print.marker()}}}.pack()
	must(pull.Post(t.Context(), reportOf(
		found(Claim{Path: "user.go", Line: 12, Severity: Low, Title: "On a line", Code: "defer rows.Close()", Detail: forged}),
		found(Claim{Path: "x.go", Line: 1, Severity: Low, Title: "In the summary", Code: forged}),
	)))
	if posted := must(pull.Post(t.Context(), reportOf(found(injection())))); posted.New != 1 {
		t.Errorf("got %+v", posted)
	}
}

func TestPostUsesTheLinesOfGitHubsDiff(t *testing.T) {
	gh, pull := openPull(t)
	merged := found(injection())
	merged.Line = 30
	must(pull.Post(t.Context(), reportOf(merged)))
	if gh.Reviews[0].Comments[0].Line != 11 {
		t.Errorf("got %+v", gh.Reviews[0])
	}
}

// onEachLine gives the pull request a file with a finding on each of its lines.
func onEachLine(gh *githubtest.Server, path string, lines int) (findings []Finding) {
	var patch strings.Builder
	fmt.Fprintf(&patch, "@@ -0,0 +1,%d @@\n", lines)
	for i := 1; i <= lines; i++ {
		code := fmt.Sprintf("weigh(%d)", i)
		fmt.Fprintf(&patch, "+%s\n", code)
		findings = append(findings, found(Claim{Path: path, Line: i, Severity: Low, Title: "Slow", Detail: "Detail of " + path, Code: code}))
	}
	gh.Files = append(gh.Files, githubapi.PullFile{Path: path, Patch: patch.String()})
	return findings
}

// beforeReviews calls f as each review arrives, in place of the fake if it returns true.
func beforeReviews(gh *githubtest.Server, f func(w http.ResponseWriter, r *http.Request, fake http.Handler) bool) {
	fake := gh.Config.Handler
	gh.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/reviews") || !f(w, r, fake) {
			fake.ServeHTTP(w, r)
		}
	})
}

func TestManyCommentsGoInBatchesAndWaitOutThrottling(t *testing.T) {
	gh, pull := openPull(t)
	gh.PageSize, gh.Throttled = 100, 2
	posted := must(pull.Post(t.Context(), reportOf(onEachLine(gh, "a.go", 50)...)))
	if len(gh.LineComments()) != 50 || len(gh.Reviews) != 3 || len(posted.Warnings) > 0 {
		t.Errorf("%d comments in %d reviews; %v", len(gh.LineComments()), len(gh.Reviews), posted.Warnings)
	}
}

func TestOneBadLineSinksNoOtherComment(t *testing.T) {
	gh, pull := openPull(t)
	findings := append(onEachLine(gh, "a.go", 6), onEachLine(gh, "b.go", 1)...)
	beforeReviews(gh, func(http.ResponseWriter, *http.Request, http.Handler) bool {
		gh.Files = gh.Files[:3] // A push has taken b.go out.
		return false
	})
	must(pull.Post(t.Context(), reportOf(findings...)))
	if len(gh.LineComments()) != 6 {
		t.Errorf("got %d comments", len(gh.LineComments()))
	}
	wantContains(t, summaryOn(t, gh), "Detail of b.go")
	wantLacks(t, summaryOn(t, gh), "Detail of a.go")
}

func TestAPendingReviewSendsFindingsToTheSummary(t *testing.T) {
	gh, pull := openPull(t)
	gh.PendingReview = true
	posted := must(pull.Post(t.Context(), reportOf(onEachLine(gh, "a.go", 4)...)))
	wantContains(t, fmt.Sprint(posted.Warnings), "pending review")
	wantContains(t, summaryOn(t, gh), "Detail of a.go")
	if len(gh.Writes) != 2 {
		t.Errorf("wrote %v", gh.Writes)
	}
}

func TestAReviewThatTimesOutIsNotSentTwice(t *testing.T) {
	gh, pull := openPull(t)
	beforeReviews(gh, func(w http.ResponseWriter, r *http.Request, fake http.Handler) bool {
		fake.ServeHTTP(httptest.NewRecorder(), r)
		githubtest.Fail(http.StatusBadGateway, "Server Error")(w, r)
		return true
	})
	must(pull.Post(t.Context(), reportOf(found(injection()))))
	wantContains(t, summaryOn(t, gh), "#discussion_r1")
	if len(gh.Reviews) != 1 {
		t.Errorf("got %d reviews", len(gh.Reviews))
	}
}

func TestASummaryFitsHoweverMuchIsFound(t *testing.T) {
	gh, pull := openPull(t)
	r := reportOf()
	for i := range 300 {
		noise := strings.Repeat(hash(fmt.Sprint(i))+"<", 400)
		r.Findings = append(r.Findings, found(Claim{Path: fmt.Sprint(i), Severity: Low, Title: noise, Code: noise, Detail: noise}))
		r.Skipped = append(r.Skipped, Skip{noise, noise})
	}
	r.Unreviewed = r.Skipped
	must(pull.Post(t.Context(), r))
	wantContains(t, summaryOn(t, gh), "300 findings open", "no room here")
}

func TestSuggestions(t *testing.T) {
	const safe = `rows, err := db.Query("SELECT * FROM users WHERE id = ?", id) // @admin #1 <!-- x -->`
	for name, tt := range map[string]struct {
		code, suggestion, want string
		start, end             int
	}{
		"one line":            {"\t" + query, "\t" + safe, "\t" + safe, 0, 11},
		"no indentation":      {query, safe, "\t" + safe, 0, 11},
		"several lines":       {query + "\n\tdefer rows.Close()", "\t" + safe + "\n\tdefer done(rows)\n", "\t" + safe + "\n\tdefer done(rows)", 11, 12},
		"part of a line":      {"db.Query(", "db.QueryRow(", "", 0, 11},
		"unclear indentation": {query, "check(id)\n" + safe, "", 0, 11},
		"less indentation":    {"\t" + query, safe, "", 0, 11},
		"a masked secret":     {query, "\tkey := \"[masked]***\"", "", 0, 11},
		"no change":           {query, query, "", 0, 11},
	} {
		gh, pull := openPull(t)
		f := found(injection())
		f.Code, f.Suggestion = tt.code, tt.suggestion
		must(pull.Post(t.Context(), reportOf(f)))
		c := gh.Reviews[0].Comments[0]
		_, offered, _ := strings.Cut(c.Body, "```suggestion\n")
		offered, _, _ = strings.Cut(offered, "\n```")
		if offered != tt.want || c.StartLine != tt.start || c.Line != tt.end {
			t.Errorf("%s: %q on lines %d to %d", name, offered, c.StartLine, c.Line)
		}
	}
}

func TestThreadsAreResolvedWhereTheTokenMay(t *testing.T) {
	for _, may := range []bool{true, false} {
		gh, pull := openPull(t)
		gh.WritesContents = may
		findings := onEachLine(gh, "a.go", 2)
		must(pull.Post(t.Context(), reportOf(findings...)))
		r := reportOf()
		r.Fixed = findings[1:]
		posted := must(pull.Post(t.Context(), r))
		if may != (fmt.Sprint(gh.Resolved) == "[2]") || posted.Resolved != len(gh.Resolved) || len(posted.Warnings) > 0 {
			t.Errorf("may resolve: %t; resolved %v; %+v", may, gh.Resolved, posted)
		}
		wantContains(t, summaryOn(t, gh), "**1 finding open**, 1 fixed.")

		// The fix is undone.
		must(pull.Post(t.Context(), reportOf(findings[1])))
		wantContains(t, summaryOn(t, gh), "**2 findings open.**", "Detail of a.go")
		if len(gh.LineComments()) != 2 {
			t.Errorf("got %d comments", len(gh.LineComments()))
		}
	}
}

func TestPostWithAReadOnlyToken(t *testing.T) {
	gh, pull := openPull(t)
	gh.ReadOnly = true
	if _, err := pull.Post(t.Context(), reportOf()); !errors.Is(err, ErrReadOnly) {
		t.Errorf("got %v", err)
	}
}

func TestAFindingFollowsItsFileToANewName(t *testing.T) {
	gh, pull := openPull(t)
	r := reportOf(found(injection()))
	r.change = must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
	must(pull.Post(t.Context(), r))
	gh.Files[1].Path = "member.go"
	r.Findings[0].Path = "member.go"
	if posted := must(pull.Post(t.Context(), r)); posted.New != 0 {
		t.Errorf("got %+v", posted)
	}
	wantContains(t, summaryOn(t, gh), "1 finding open", "member.go:11")
}
