package eval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/eval"
)

func Example() {
	srv := claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply { return claudetest.Say("In Kyoto.") })
	defer srv.Close()

	report, err := eval.Run(context.Background(), eval.Config{
		Cases: []eval.Case{{Name: "temple", Input: "Where is Ginkaku-ji?", Text: []string{"Kyoto"}}},
		Settings: []eval.Setting{
			{Model: "claude-opus-5-6", Effort: shirabe.EffortHigh},
			{Model: "claude-haiku-5-5", Effort: shirabe.EffortLow},
		},
		Subject: func(s eval.Setting) (eval.Subject, error) {
			agent, err := shirabe.New(shirabe.Config{Model: s.Model, Effort: s.Effort, BaseURL: srv.URL})
			return eval.Agent(agent), err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Recommended.Model, report.Recommended.Effort)
	// Output: claude-haiku-5-5 low
}
