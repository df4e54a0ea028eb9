package shirabe_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// succeeds returns a function that ends the test if a run has failed.
func succeeds(t *testing.T) func(*shirabe.Result, error) *shirabe.Result {
	return func(res *shirabe.Result, err error) *shirabe.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return res
	}
}

func TestContinuingCarriesTheLatestExchanges(t *testing.T) {
	claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		return claudetest.Say(fmt.Sprintf("Answer %d. %s", r.Turn(), strings.Repeat("語", 3000)))
	})
	defer claude.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: claude.URL})
	if err != nil {
		t.Fatal(err)
	}
	must := succeeds(t)
	var earlier *shirabe.Result
	conversation := agent.NewConversation()
	for i := range 6 {
		earlier = must(conversation.Run(t.Context(), fmt.Sprint("Question ", i)))
	}

	res := must(agent.Run(t.Context(), "And then?", shirabe.Continuing(earlier)))
	sent := claude.LastRequest().LastText()
	for text, want := range map[string]bool{"Question 2": false, "Question 3": true, "Answer 5.": true, "left out": true} {
		if strings.Contains(sent, text) != want {
			t.Errorf("whether Claude is told %q is %v", text, !want)
		}
	}
	if res.Continues != earlier.ID || res.Task != "And then?" || len(res.Earlier()) > 0 || len(res.Sources) > 0 {
		t.Errorf("the run continues %q with the task %q, %d earlier results and %d sources", res.Continues, res.Task, len(res.Earlier()), len(res.Sources))
	}
	if _, err := conversation.Run(t.Context(), "More.", shirabe.Continuing(res)); !errors.Is(err, shirabe.ErrInvalid) {
		t.Errorf("continuing in a run that has begun gave %v", err)
	}
}

func TestWhatIsCarriedFromAPrivateRunStaysPrivate(t *testing.T) {
	claude := claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply { return claudetest.Say("The salary is 5.") })
	defer claude.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: claude.URL, Tools: []shirabe.Tool{shirabe.WebSearch(shirabe.SearchOptions{})}})
	if err != nil {
		t.Fatal(err)
	}
	must := succeeds(t)
	searchesUnasked := func() bool {
		request := claude.LastRequest()
		return slices.Contains(request.Tools, "web_search") && strings.Contains(string(request.Body), `"type":"web_search_`)
	}

	public := must(agent.Run(t.Context(), "What is usual?"))
	if res := must(agent.Run(t.Context(), "And abroad?", shirabe.Continuing(public))); res.SawPrivate || !searchesUnasked() {
		t.Error("a run that continues a public one is treated as private")
	}
	private := must(agent.Run(t.Context(), "What is mine?", shirabe.Attach(shirabe.Attachment{Name: "pay.txt", Data: []byte("5")})))
	if res := must(agent.Run(t.Context(), "And abroad?", shirabe.Continuing(private))); !res.SawPrivate || searchesUnasked() {
		t.Error("a run that continues a private one can send it to a search engine unasked")
	}
}
