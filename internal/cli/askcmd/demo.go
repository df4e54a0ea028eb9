package askcmd

import (
	"context"
	"embed"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

//go:embed demo
var demoDocuments embed.FS

// demoReport is where the report goes by default, in the current folder.
const demoReport = "shirabe-demo.html"

// Demo returns the demo command.
func Demo(h *host.Host) *cobra.Command {
	// It is not stored, or its simulated bill would count in `shirabe cost`.
	o := &flags.Options{Kind: spec.Research, NoStore: true}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch research at work on bundled documents, with no key",
		Long: `Run research over four bundled, fictional documents, with no key and no network.
The first draft has a wrong figure, which the checks catch and send back for repair.
Only the model's replies are scripted. The reading, the search, the query, the checks
and the report are the real ones.

The report is saved as ` + demoReport + `, unless -o names another file.`,
		Example: `  shirabe demo
  shirabe demo --show-thinking -o demo.md`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return session.With(h, o, func(s *session.Session) error { return demo(cmd.Context(), h, o, s) })
		},
	}
	o.AddReportFile(cmd.Flags())
	o.AddOutput(cmd.Flags())
	return cmd
}

func demo(ctx context.Context, h *host.Host, o *flags.Options, s *session.Session) error {
	dir, err := os.MkdirTemp("", "shirabe-")
	if err != nil {
		return err
	}
	h.CloseAtEnd(removal(dir))
	if err := os.CopyFS(dir, demoDocuments); err != nil {
		return err
	}
	h.IndexDir = dir // the index is not to outlive the documents
	// In a folder that cannot be written to, the demo goes on without its file.
	if o.Out == "" && output.CheckReportPath(demoReport) == nil {
		o.Out = demoReport
	}
	s.Spec = spec.New(o.Kind, o.Settings, nil)
	s.Spec.Folders = spec.Folders{Roots: []string{"demo"}, Base: dir}
	s.Simulated = true

	var pace time.Duration
	if h.Log.Format().Width > 0 && !o.Quiet {
		pace = 25 * time.Millisecond // slow enough to watch
	}
	api := claudetest.NewServer(demoScript(pace)...)
	api.Judge(claudetest.Verdicts(demoVerdict))
	defer api.Close()
	// As a platform, it is sent no credential from the environment.
	s.Client, err = shirabe.NewClient(shirabe.ClientConfig{BaseURL: api.URL, APIKey: "demo", Platform: shirabe.Platform{Name: "demo"}})
	if err != nil {
		return err
	}
	h.Log.Print(term.Yellow, "A demo on fictional documents. The replies of the model and the judge are scripted; the reading, the search, the query and the checks are real.")
	h.Log.Print(term.Bold, demoQuestion)
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	if err := s.Send(ctx, demoQuestion); err != nil {
		return err
	}
	if draft := s.Last().Draft(); draft != nil && !o.Quiet {
		showFaults(h, draft)
	}
	if o.Out == demoReport {
		h.Tell("Open " + demoReport + " to see the wrong figure beside its original page.")
	}
	return nil
}

func showFaults(h *host.Host, draft *shirabe.Result) {
	for _, c := range draft.Checks {
		if c.Kind == shirabe.CheckClaim && c.Status == shirabe.NotFound {
			h.Log.Print(term.Red, "The first draft said: "+c.Text)
			h.Log.Print(term.Green, "The checks sent it back: "+check.Explain(c, "en")+".")
		}
	}
}

// removal is a folder that goes when it is closed.
type removal string

func (dir removal) Close() error { return os.RemoveAll(string(dir)) }
