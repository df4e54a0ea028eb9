package spec

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/evidence/report"
)

// PipedName is the name of the attachment that piped input becomes.
const PipedName = "stdin"

// citesSources leaves out piped input: an answer in a pipeline, such as a commit
// message, must not grow footnotes that point at what it was made from.
func citesSources(res *shirabe.Result) bool {
	return slices.ContainsFunc(res.Citations, func(c shirabe.Citation) bool { return c.Location != PipedName })
}

// checkCited checks an answer that cites sources, since it is shown as a report.
// It asks for no repair, which costs a turn that only research is expected to take.
func checkCited(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
	if !citesSources(res) {
		return shirabe.Verdict{}, nil
	}
	verdict, err := new(check.Checker).Check(ctx, res)
	return shirabe.Verdict{Checks: verdict.Checks}, err
}

// Answer returns the Markdown to show for a result. locale is as in [Env].
func (s *Spec) Answer(res *shirabe.Result, locale string) string {
	if s.IsReport(res) {
		return report.Markdown(res, s.ReportOptions(res, locale))
	}
	return res.Text
}

// IsReport reports whether an answer is shown with its evidence, and not as it is.
func (s *Spec) IsReport(res *shirabe.Result) bool {
	writesReport := s.entry().writesReport
	return citesSources(res) || writesReport != nil && writesReport(s)
}

// ReportOptions returns the language of a result's report, and what was searched.
func (s *Spec) ReportOptions(res *shirabe.Result, locale string) report.Options {
	options := report.Options{Lang: cmp.Or(s.Lang, report.LanguageOf(res, locale)), Files: s.Indexed, Skipped: slices.Clone(s.Skipped)}
	for _, doc := range s.Documents {
		if doc.Warning == "" {
			options.Files++
		} else {
			options.Skipped = append(options.Skipped, report.Skip{Path: doc.Name, Reason: doc.Warning})
		}
	}
	return options
}

func (s *Spec) language(task, locale string) string {
	return cmp.Or(s.Lang, report.Language(task, locale))
}

// WaitingText returns what to tell the user while a call waits for a decision, or
// "" if the agent has nothing to say. unread is set if their message was not taken.
func (s *Spec) WaitingText(res *shirabe.Result, unread bool) string {
	if text := s.entry().waitingText; text != nil {
		return text(s, res, unread)
	}
	return ""
}

// ErrThreshold matches the error of a finished run that --strict or --fail-on rejects.
var ErrThreshold = errors.New("the run crossed a threshold")

type thresholdError string

func (e thresholdError) Error() string { return string(e) }
func (thresholdError) Unwrap() error   { return ErrThreshold }

// CheckStrict returns an [ErrThreshold] if [Settings.Strict] rejects a result.
func (s *Spec) CheckStrict(res *shirabe.Result) error {
	if s.Strict && !report.Passes(res) {
		return thresholdError("--strict: the report has no citations, or not all that it cites was found in the sources")
	}
	return nil
}

// Summary is the one answer that code has made out of Claude's several.
type Summary struct {
	// Content is a *review.Report or a *triage.Digest.
	Content interface{ Text() string }
	// Fault says why the command is to fail even if the run finished.
	Fault error
}

// Summarize returns the summary of a run, however it ended, or nil if the agent's
// own answer is the one to show.
func (s *Spec) Summarize(res *shirabe.Result) *Summary {
	if summarize := s.entry().summarize; summarize != nil {
		return summarize(s, res)
	}
	return nil
}

// ReplaceAnswer puts the summary in place of the answer of the run that it was
// made from.
func (s *Summary) ReplaceAnswer(res *shirabe.Result) (err error) {
	for _, part := range res.SubRuns {
		res.Checks = append(res.Checks, part.Checks...)
	}
	res.Text = s.Content.Text()
	res.Output, err = json.Marshal(s.Content)
	return err
}
