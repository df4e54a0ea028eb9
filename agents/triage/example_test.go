package triage_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/triage"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
	"github.com/shirabe-agent/shirabe/tools/github"
)

// fakeGitHub stands for github.FromEnv(os.Getenv).
func fakeGitHub() (cfg github.Config, stop func()) {
	gh := githubtest.NewServer()
	gh.Labels = []githubapi.Label{{Name: "bug"}}
	gh.Add("Coupons are applied twice", "The discount doubles on reload.").State = "closed"
	gh.Add("クーポンが二重に適用される", "再読み込みすると割引が倍になります。")
	return github.Config{URL: gh.URL, Token: githubtest.Token}, gh.Close
}

func Example() {
	gh, stop := fakeGitHub()
	defer stop()
	srv := claudetest.NewServer(claudetest.Say(`{"issues": [{"number": 2, "summary": "A reload doubles the discount.",
		"priority": "high", "labels": ["bug"], "duplicates": [1]}]}`))
	defer srv.Close()

	ctx := context.Background()
	backlog, err := triage.Fetch(ctx, gh, "acme/shop", triage.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	triager, err := triage.New(triage.Config{Agent: shirabe.Config{BaseURL: srv.URL, APIKey: "test"}, GitHub: gh, Backlog: backlog, Lang: "en"})
	if err != nil {
		log.Fatal(err)
	}
	digest, err := triager.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if err := digest.Apply(ctx, gh); err != nil {
		log.Fatal(err)
	}
	fmt.Print(digest.Text())
	// Output:
	// HIGH #2 クーポンが二重に適用される
	//   Summary: A reload doubles the discount.
	//   Labels: bug
	//   Added: bug
	//   Likely duplicates: #1
	//   Link: https://github.com/acme/shop/issues/2
	//
	// Triaged 1 of 1 in acme/shop.
	// Claude made no search for duplicates.
}

func ExampleNewAnswerer() {
	gh, stop := fakeGitHub()
	defer stop()
	srv := claudetest.NewServer(
		claudetest.Call("github_search_issues", `{"query": "coupons"}`),
		claudetest.Turn(claudetest.Cite("Yes: the discount doubled on reload.", "doubles on reload")))
	defer srv.Close()

	agent, err := triage.NewAnswerer(shirabe.Config{BaseURL: srv.URL, APIKey: "test"}, gh, "acme/shop")
	if err != nil {
		log.Fatal(err)
	}
	res, err := agent.Run(context.Background(), "Have coupons gone wrong before?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text)
	fmt.Println(res.Checks[0].Source, res.Checks[0].Status)
	// Output:
	// Yes: the discount doubled on reload.
	// https://github.com/acme/shop/issues/1 found
}
