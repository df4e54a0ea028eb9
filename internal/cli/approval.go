package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// attended reports whether there is a person to ask.
func (s *session) attended() bool {
	return !s.unattended && term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stderr)
}

// askApproval puts a held call to the person at the terminal.
func (s *session) askApproval(ctx context.Context, p shirabe.Pending) (shirabe.Decision, error) {
	defer s.log.Hold()()
	s.asked = p
	question := describePending(p) + "\n"
	for {
		line, err := s.log.Ask(ctx, os.Stdin, question+"Run it? [y]es, [n]o and a reason if you like, or [l]ater: ")
		if errors.Is(err, io.EOF) {
			err = shirabe.ErrWaiting
		}
		if err != nil {
			return shirabe.Decision{}, err
		}
		d := shirabe.Decision{By: currentUser(), InputHash: p.InputHash}
		word, reason, _ := strings.Cut(term.OneLine(line), " ")
		switch strings.ToLower(strings.TrimRight(word, ",:")) {
		case "y", "yes", "ｙ":
			d.Approve = reason == ""
			if d.Approve { // a condition could not be kept
				return d, nil
			}
		case "n", "no", "ｎ":
			d.Reason = reason
			return d, nil
		case "l", "later", "ｌ":
			return shirabe.Decision{}, shirabe.ErrWaiting
		}
		question = ""
	}
}

// describePending shows a held call with the whole of its input.
func describePending(p shirabe.Pending) string {
	why := "needs approval"
	if p.Why == shirabe.WhyOutcomeUnknown {
		why = "was interrupted and may have taken effect; approving runs it again"
	}
	if p.Reason != "" {
		why += ": " + p.Reason
	}
	return withInput(p.Name+" "+why, p)
}

// describeDecision shows a call that has just been decided on.
func describeDecision(p shirabe.Pending, d shirabe.Decision) string {
	switch {
	case !d.Approve:
		return withInput("Denied "+p.Name, p)
	case p.Why == shirabe.WhyOutcomeUnknown:
		return withInput("Approved a repeat of "+p.Name, p)
	}
	return withInput("Approved "+p.Name, p)
}

// withInput returns a heading and, below it, exactly what the call's tool gets.
func withInput(heading string, p shirabe.Pending) string {
	input := strings.NewReplacer("\n", " ", "\t", " ").Replace(term.EscapeJSON(p.InputText))
	return term.OneLine(heading) + "\n  " + input
}

// explainOvertaken tells who has decided on the call at the prompt. Another process
// can take the run, and decide, while this one is suspended.
func (s *session) explainOvertaken(res *shirabe.Result) {
	for _, step := range res.Steps {
		d := step.Decision
		if d != nil && d.CallID == s.asked.ID && d.InputHash == s.asked.InputHash {
			s.log.Print(term.Yellow, term.OneLine("The "+s.asked.Name+" call was already "+verdictOf(*d)))
		}
	}
	for _, sub := range res.SubRuns {
		s.explainOvertaken(sub)
	}
}

// verdictOf says what was decided on a call, and by whom.
func verdictOf(d shirabe.Decision) string {
	by := cmp.Or(d.By, "someone")
	if d.Approve {
		return joinKnown("approved by "+by, d.CallID)
	}
	return joinKnown("denied by "+by, d.CallID, d.Reason)
}

func (s *session) explainPending(res *shirabe.Result) {
	for _, p := range res.Pending {
		s.log.Print(term.Yellow, describePending(p))
		s.log.Print(0, s.howToDecide(res.ID, p))
	}
}

func (s *session) howToDecide(runID string, p shirabe.Pending) string {
	if s.opts.noStore {
		return fmt.Sprintf("  The run is not stored, so it cannot wait: run it again with --allow-tool %s, or without --no-store.", shellWord(p.Name))
	}
	return decisionCommands(runID, p)
}

func decisionCommands(runID string, p shirabe.Pending) string {
	return fmt.Sprintf("  shirabe approve %[1]s %[2]s\n  shirabe deny %[1]s %[2]s", runID, shellWord(p.ID))
}

// shellWord quotes s if a shell would read it as more than a word.
func shellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(term.OneLine(s), "'", `'\''`) + "'"
}

func currentUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "uid "+strconv.Itoa(os.Getuid()))
}
