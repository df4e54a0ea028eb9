package server

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// reportPolicy gives the report an origin of its own, with no script and nothing
// loaded. Its links may still open.
const reportPolicy = "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

type reportInput struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"markdown,html" default:"markdown"`
	Lang   string `query:"lang" enum:"en,ja" doc:"The language of the headings. It defaults to the run's."`
	At     int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
	All    bool   `query:"all" doc:"Whether to put the earlier questions and answers before the latest."`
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
	o.Titled = true
	o.Conversation = in.All
	if in.Format == "html" {
		o.Original = s.originals(c.Tenant, chosen)
		page, err := report.HTMLContext(ctx, res, o)
		return &reportReply{"text/html; charset=utf-8", reportPolicy, []byte(page)}, err
	}
	return &reportReply{"text/markdown; charset=utf-8", reportPolicy, []byte(report.Markdown(res, o))}, nil
}

// originals reads the documents of a run from among its tenant's uploads. A report
// never reads the server's own files, whatever a source is called.
func (s *server) originals(tenant string, run spec.Spec) func(context.Context, string) ([]byte, error) {
	if len(run.Documents) == 0 {
		return nil
	}
	return func(ctx context.Context, location string) ([]byte, error) {
		for _, doc := range run.Documents {
			if doc.Name == location {
				return s.parts.Uploads.Content(ctx, tenant, doc.ID)
			}
		}
		return nil, fs.ErrNotExist
	}
}
