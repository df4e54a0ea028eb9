package server

import (
	"cmp"
	"context"

	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// reportPolicy gives the report an origin of its own, with no script and nothing
// loaded. Its links may still open.
const reportPolicy = "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; style-src 'unsafe-inline'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

type reportInput struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"markdown,html" default:"markdown"`
	Lang   string `query:"lang" enum:"en,ja" doc:"The language of the headings. It defaults to the run's."`
	At     int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
}

type reportReply struct {
	ContentType string `header:"Content-Type"`
	Policy      string `header:"Content-Security-Policy"`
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
	if in.Format == "html" {
		page, err := report.HTML(res, o)
		return &reportReply{"text/html; charset=utf-8", reportPolicy, []byte(page)}, err
	}
	return &reportReply{"text/markdown; charset=utf-8", reportPolicy, []byte(report.Markdown(res, o))}, nil
}
