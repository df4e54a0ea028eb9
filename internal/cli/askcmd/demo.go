package askcmd

import (
	"context"
	"embed"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

//go:embed demo
var demoDocuments embed.FS

const demoQuestion = "Was it worth converting the Lantern Isle ferry to batteries?"

// Demo returns the demo command.
func Demo(h *host.Host) *cobra.Command {
	// It is not stored, or its simulated bill would count in `shirabe cost`.
	o := &flags.Options{Kind: spec.Research, NoStore: true}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch research at work on bundled documents, with no key",
		Long: `Run research over three bundled, fictional documents, with no key and no network.
The model's replies are scripted. The search, the calculator, the checks and the
report are the real ones.`,
		Example: `  shirabe demo
  shirabe demo --show-thinking -o demo.html`,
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
	h.Log.Print(term.Yellow, "A demo on fictional documents. The replies of the model and the judge are scripted; the search, the calculator and the checks are real.")
	h.Log.Print(term.Bold, demoQuestion)
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	return s.Send(ctx, demoQuestion)
}

// removal is a folder that goes when it is closed.
type removal string

func (dir removal) Close() error { return os.RemoveAll(string(dir)) }

func demoScript(pace time.Duration) []claudetest.Reply {
	turn := func(blocks ...claudetest.Block) claudetest.Reply { return claudetest.Turn(blocks...).Paced(pace) }
	think, call, text, cite := claudetest.Thinking, claudetest.ToolUse, claudetest.Text, claudetest.Cite
	return []claudetest.Reply{
		turn(
			think("To judge this I need what the conversion cost, what it saves, and what it did to the service. I will search for each."),
			call("search_files", `{"query":"cost of converting the ferry, energy for one crossing"}`),
			call("search_files", `{"query":"passengers, fare, missed crossings"}`),
		),
		turn(
			think("The costs are here, so I can work out the payback. More crossings were missed and the report does not say why. A notice in Japanese might."),
			call("calculate", `{"expression":"(96 - 36) * 4200"}`),
			call("calculate", `{"expression":"1890000 / ((96 - 36) * 4200)"}`),
			call("search_files", `{"query":"欠航 原因 充電器"}`),
		),
		turn(
			think("The money is clear. The rise in passengers is confounded by the fare, so I should not credit it to the ferry."),
			text("**Probably yes.** Cheaper energy repays the conversion within a decade, but the first winter was less reliable.\n\n## Money\n\n- "),
			cite("The conversion cost 1,890,000 crowns.", "cost 1,890,000 crowns"), text("\n- "),
			cite("Energy for a crossing fell from 96 crowns to 36.", "costs 36 crowns"), text("\n- "),
			cite("Over 4,200 crossings that saves 252,000 crowns a year, which repays it in 7.5 years.", "4,200 crossings a year"),
			text("\n\n## Service\n\n| | Diesel | Batteries |\n|---|--:|--:|\n| Passengers | "),
			cite("184,000", "184,000 passengers"), text(" | "), cite("211,600", "211,600 passengers"), text(" |\n| Missed crossings | "),
			cite("12", "against 12"), text(" | "), cite("31", "missed 31 crossings"), text(" |\n\n"),
			cite("A notice in Japanese puts 24 of the missed crossings down to the charger, which stopped in a cold spell: 「寒波で北桟橋の充電器が止まった」.", "欠航した31便"),
			text("\n\n## What is not known\n\n"),
			cite("The fare was halved in the same month, so the rise in passengers cannot be credited to the new ferry.", "halved the fare"),
			text(" None of the documents says what new batteries will cost.\n"),
		),
	}
}

// demoVerdict is what a judge would say of each sentence of the scripted answer.
func demoVerdict(_ *claudetest.Request, claim string) (verdict, reason string) {
	if claim == "What is not known" || strings.HasPrefix(claim, "None of the documents") {
		return "no_claim", ""
	}
	return "supported", ""
}
