package session

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// An approver puts held calls to the person at the terminal.
type approver struct {
	screen *term.Screen
	// asked is the call that was last put to them.
	asked shirabe.Pending
}

// ask has the form of [shirabe.Config.Approve].
func (a *approver) ask(ctx context.Context, p shirabe.Pending) (shirabe.Decision, error) {
	release := a.screen.Hold()
	defer release()
	a.asked = p
	const question = "Run it? [y]es, [n]o and a reason if you like, or [l]ater: "
	prompt := output.DescribePending(p) + "\n" + question
	for {
		line, err := a.screen.Ask(ctx, os.Stdin, prompt)
		if errors.Is(err, io.EOF) {
			return shirabe.Decision{}, shirabe.ErrWaiting
		}
		if err != nil {
			return shirabe.Decision{}, err
		}
		d := shirabe.Decision{By: host.UserName(), InputHash: p.InputHash}
		word, rest, _ := strings.Cut(term.OneLine(line), " ")
		switch strings.ToLower(strings.TrimRight(word, ",:")) {
		case "y", "yes", "ｙ":
			// A yes with more words may set a condition, which could not be kept.
			if rest == "" {
				d.Approve = true
				return d, nil
			}
		case "n", "no", "ｎ":
			d.Reason = rest
			return d, nil
		case "l", "later", "ｌ":
			return shirabe.Decision{}, shirabe.ErrWaiting
		}
		prompt = question
	}
}

// explainOvertaken tells who has decided on the call at the prompt. Another process
// can take the run, and decide, while this one is suspended.
func (a *approver) explainOvertaken(res *shirabe.Result) {
	for run := range runs.Tree(res) {
		for _, step := range run.Steps {
			d := step.Decision
			if d != nil && d.CallID == a.asked.ID && d.InputHash == a.asked.InputHash {
				a.screen.Print(term.Yellow, term.OneLine("The "+a.asked.Name+" call was already "+output.Verdict(*d)))
			}
		}
	}
}
