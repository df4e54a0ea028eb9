package research_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/tools/files"
)

func Example() {
	srv := claudetest.NewServer(
		claudetest.Call("search_files", `{"query":"hotels"}`),
		claudetest.Turn(claudetest.Cite("You can claim $150 a night.", "reimbursed")),
	)
	defer srv.Close()

	docs, err := files.Open([]string{"testdata/docs"}, files.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer docs.Close()
	agent, err := research.New(research.Config{Docs: docs, Agent: shirabe.Config{BaseURL: srv.URL}})
	if err != nil {
		log.Fatal(err)
	}
	today := shirabe.WithContextText(research.ContextText(time.Now(), ""))
	res, err := agent.Run(context.Background(), "What can I claim for a hotel?", today)
	if err != nil {
		log.Fatal(err)
	}
	paragraphs := strings.Split(report.Markdown(res, report.Options{}), "\n\n")
	conclusion := paragraphs[1] // after the verdict
	fmt.Println(conclusion, report.Passes(res))
	// Output: You can claim $150 a night.[^1] true
}

func ExampleContextText() {
	fmt.Println(research.ContextText(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC), "ja"))
	// Output: Today is Monday, 4 January 2027. Write in this language: Japanese.
}
