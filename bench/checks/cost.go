package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// An ordinary report takes three turns of two searches each, and has a sentence on
// each of so many passages, and two that cite nothing.
const reportSentences = 18

var reportSearches = [][2]string{
	{"revenue by country", "operating income and margin"},
	{"cash provided by operating activities", "income taxes and deferred tax assets"},
	{"dividends paid", "segment assets and liabilities"},
}

// thinking returns a thought of about so many tokens.
func thinking(tokens int) claudetest.Block {
	return claudetest.Thinking(strings.Repeat("hmm ", tokens))
}

// judgeShare returns what the judge adds to the simulated bill of an ordinary
// report, as a share of the rest, if the screen doubts so many of its claims.
func judgeShare(ctx context.Context, dir string, doubted int) (float64, error) {
	docs, err := files.Open([]string{filepath.Join(dir, "sources")}, files.Options{})
	if err != nil {
		return 0, err
	}
	defer docs.Close()
	server := claudetest.NewServerFunc(writeReport)
	defer server.Close()
	server.Judge(func(r *claudetest.Request) claudetest.Reply { return judgeReport(r, doubted) })
	agent, err := research.New(research.Config{Agent: shirabe.Config{BaseURL: server.URL, APIKey: "none"}, Docs: docs})
	if err != nil {
		return 0, err
	}
	res, err := agent.Run(ctx, "How did these companies do, and what did they pay out?")
	if err != nil {
		return 0, err
	}
	if len(server.Requests()) != len(reportSearches)+1 || len(res.Citations) != reportSentences {
		return 0, fmt.Errorf("the report has %d citations, and its last request was %q", len(res.Citations), server.LastRequest().LastText())
	}
	var judge float64
	for _, r := range server.JudgeRequests() {
		judge += r.Bill().Dollars
	}
	return judge / (server.Bill().Dollars - judge), nil
}

func writeReport(r *claudetest.Request) claudetest.Reply {
	if turn := r.Turn(); turn < len(reportSearches) {
		search := func(query string) claudetest.Block {
			return claudetest.ToolUse("search_files", fmt.Sprintf(`{"query":%q}`, query))
		}
		return claudetest.Turn(thinking(200), search(reportSearches[turn][0]), search(reportSearches[turn][1]))
	}
	blocks := []claudetest.Block{thinking(800), claudetest.Text("On the whole the companies grew, and most of them paid out more than before.\n\n")}
	sources := slices.DeleteFunc(r.SearchResults(), func(s claudetest.SearchResult) bool { return s.Source == "tool-note" })
	for i, s := range sources[:reportSentences] {
		sentence := fmt.Sprintf("Company %c reports the figures for its latest year beside those for the year before, and explains the change.", 'A'+i)
		blocks = append(blocks, claudetest.Cite(sentence, s.Passages[0]), claudetest.Text("\n\n"))
	}
	return claudetest.Turn(append(blocks, claudetest.Text("The files do not say what they plan to pay next."))...)
}

// judgeReport has the screen doubt the first few cited claims, and the run's own
// model find them supported. Both think a little first.
func judgeReport(r *claudetest.Request, doubted int) claudetest.Reply {
	isScreen := r.Model == check.DefaultScreen
	verdicts := claudetest.Verdicts(func(_ *claudetest.Request, claim string) (string, string) {
		if name, isCited := strings.CutPrefix(claim, "Company "); isScreen && isCited && int(name[0]-'A') < doubted {
			return "unsupported", ""
		}
		return "supported", ""
	})
	thought := thinking(50 * doubted)
	if isScreen {
		thought = thinking(600)
	}
	return claudetest.Turn(append([]claudetest.Block{thought}, verdicts(r).Blocks...)...)
}
