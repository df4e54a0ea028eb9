package report

import (
	"context"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// repaired returns a run whose check faults any answer with a 6 in it.
func repaired(t *testing.T, draft, final string) *shirabe.Result {
	t.Helper()
	srv := claudetest.NewServer(claudetest.Say(draft), claudetest.Say(final))
	defer srv.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, Check: func(_ context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		claim := shirabe.Check{Kind: shirabe.CheckClaim, Text: res.Text, End: len(res.Text), Status: shirabe.Found}
		if !strings.Contains(res.Text, "6") {
			return shirabe.Verdict{Checks: []shirabe.Check{claim}}, nil
		}
		claim.Status, claim.Evidence = shirabe.NotFound, []shirabe.Evidence{{Source: "count.txt", Text: "There are seven."}}
		return shirabe.Verdict{Checks: []shirabe.Check{claim}, Repair: "Count again."}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	res, err := agent.Run(t.Context(), "How many?")
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func TestTheHTMLShowsWhatARepairPutRight(t *testing.T) {
	res := repaired(t, "It is 6.", "It is 7.")
	has(t, pageOf(t, res, Options{}), "Caught in the first draft", "It is 6.", "There are seven.", "1 of 1 claim is supported")
	has(t, pageOf(t, res, Options{Embedded: true, Lang: "ja"}), "下書きで見つかった問題", `data-card="d1" data-place="1"`)
	has(t, Markdown(res, Options{}), "It is 7.", "!It is 6.")
	if places := Places(res, Options{}); len(places) != 1 || places[0].Source != "count.txt" {
		t.Errorf("the places are %+v", places)
	}
	has(t, pageOf(t, repaired(t, "It is 6.", "It is 6."), Options{}), "is not supported", "!first draft")
}
