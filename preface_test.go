package shirabe_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestPreface(t *testing.T) {
	for name, tt := range map[string]struct {
		text          string
		err           error
		maxCost       float64
		reply         claudetest.Reply
		sent, sources int
	}{
		"not cited": {text: "green tea", reply: claudetest.Say("Tea."), sent: 1},
		"cited":     {text: "green tea", reply: claudetest.Turn(claudetest.CiteDocument("Tea.", "green tea")), sent: 1, sources: 1},
		"failed":    {text: "green tea", err: errors.New("no list"), reply: claudetest.Say("Tea.")},
		"too dear":  {text: "green tea" + strings.Repeat(" and more", 20_000), maxCost: 0.2, reply: claudetest.Say("Tea.")},
	} {
		t.Run(name, func(t *testing.T) {
			srv := claudetest.NewServer(tt.reply)
			defer srv.Close()
			preface := shirabe.Preface("Stock", func(context.Context) (string, error) { return tt.text, tt.err })
			count := func(context.Context, struct{}) (int, error) { return 1, nil }
			tools := []shirabe.Tool{shirabe.NewTool("one", "Count.", count, preface), shirabe.NewTool("two", "Count.", count, preface)}
			agent, err := shirabe.New(shirabe.Config{Tools: tools, MaxCost: tt.maxCost, BaseURL: srv.URL, APIKey: "test"})
			if err != nil {
				t.Fatal(err)
			}
			res, err := agent.Run(t.Context(), "What is in stock?")
			if err != nil {
				t.Fatal(err)
			}
			if sent := strings.Count(string(srv.LastRequest().Body), "green tea"); sent != tt.sent || len(res.Sources) != tt.sources {
				t.Errorf("it was sent %d times, and the sources are %+v", sent, res.Sources)
			}
		})
	}
}
