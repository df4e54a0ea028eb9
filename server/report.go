package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/server/internal/original"
)

// reportPolicy gives the report an origin of its own, with no script and nothing
// loaded. Its links may still open.
const reportPolicy = "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

type reportInput struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"markdown,html,embedded" default:"markdown" doc:"embedded is the HTML that the web page shows, which names its places and draws none."`
	Lang   string `query:"lang" enum:"en,ja" doc:"The language of the headings. It defaults to the run's."`
	At     int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
	All    bool   `query:"all" doc:"Whether to put the earlier questions and answers before the latest."`
}

type reportReply struct {
	ContentType string `header:"Content-Type"`
	Policy      string `header:"Content-Security-Policy"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *server) report(ctx context.Context, c caller, in *reportInput) (*reportReply, error) {
	res, err := s.resultAt(ctx, c, in.ID, in.At, wait{})
	if err != nil {
		return nil, err
	}
	chosen, _ := spec.Decode(res.Data) // the run of another program has a report too
	chosen.Lang = cmp.Or(in.Lang, chosen.Lang)
	o := chosen.ReportOptions(res, "")
	o.Titled = true
	o.Embedded = in.Format == "embedded"
	o.Conversation = in.All && !o.Embedded // the numbers of places are those of one answer
	o.IsGone = s.isGone(ctx, c.Tenant, chosen)
	name := reportName(res, o.Conversation)
	if in.Format == "markdown" {
		return &reportReply{"text/markdown; charset=utf-8", reportPolicy, disposition("inline", name+".md"), []byte(report.Markdown(res, o))}, nil
	}
	if !o.Embedded {
		o.Original = s.originals(c.Tenant, chosen, res)
	}
	page, err := report.HTMLContext(ctx, res, o)
	return &reportReply{"text/html; charset=utf-8", reportPolicy, disposition("inline", name+".html"), []byte(page)}, err
}

// originals returns a [report.Options.Original], which gives the latest version of a
// document that the run has read and that is still there.
func (s *server) originals(tenant string, run spec.Spec, res *shirabe.Result) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, location string) ([]byte, error) {
		readings := slices.DeleteFunc(slices.Clone(res.Sources), func(s shirabe.Source) bool { return s.Location != location })
		file, err := s.originalAt(ctx, tenant, run, report.Place{Source: location, Readings: readings})
		if errors.Is(err, original.ErrNotHeld) {
			return nil, errors.ErrUnsupported
		}
		if err != nil {
			return nil, err
		}
		return file.Content(ctx)
	}
}

// reportName returns the name of a report's file, without its extension: the first
// words of the question, the run, and which of its questions it answers.
func reportName(res *shirabe.Result, isConversation bool) string {
	const mostCharacters = 40
	words := strings.FieldsFunc(res.Task, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
	question := fmt.Sprintf("%.*s", mostCharacters, strings.Join(words, "-"))
	asked := 0
	for _, step := range res.Steps {
		if step.Kind == shirabe.StepMessage {
			asked++
		}
	}
	which := strconv.Itoa(asked)
	if isConversation {
		which = "1-" + which
	}
	return cmp.Or(strings.TrimSuffix(question, "-"), "report") + "_" + res.ID + "_" + which
}
