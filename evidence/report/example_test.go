package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/evidence/report"
)

func ExampleMarkdown() {
	wrong := claudetest.Turn(claudetest.Cite("Hotels are covered up to $150 a night, for 7 nights.", "Hotels"))
	srv := claudetest.NewServer(claudetest.Call("policy", `{}`), wrong, wrong)
	defer srv.Close()
	policy := shirabe.NewTool("policy", "Read the policy.", func(context.Context, struct{}) (shirabe.Source, error) {
		return shirabe.Source{Location: "travel.pdf", Date: "2026-04-01", Page: 3, Passages: []string{"Hotels: $150 a night, five nights at most."}}, nil
	})
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, Tools: []shirabe.Tool{policy}, Check: check.Checker{}.Check})
	if err != nil {
		log.Fatal(err)
	}
	res, err := agent.Run(context.Background(), "What is the hotel limit?")
	if err != nil {
		log.Fatal(err)
	}
	verdictAndAnswer, _, _ := strings.Cut(report.Markdown(res, report.Options{}), "## Checks")
	fmt.Print(verdictAndAnswer)
	// Output:
	// > **✗ Checks: only words were compared.** 2 of 3 found, 1 not found.
	//
	// Hotels are covered up to $150 a night, for 7 (⚠ the figure is not in the cited passage) nights.[^1]
}
