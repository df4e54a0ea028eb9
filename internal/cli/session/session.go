// Package session drives one run from this process. It builds the agent that the
// flags and any stored run describe, shows its progress, asks for approvals, and
// reports how it ended.
package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Session drives one run, new or stored. [Session.Plan] settles what the agent is,
// [Session.Prepare] builds it, and the methods that send something follow.
type Session struct {
	// Spec is the specification of the run, once it is planned.
	Spec spec.Spec
	// Client is made by Prepare, unless it is set before.
	Client *shirabe.Client
	// Simulated says that the client's requests cost nothing.
	Simulated bool
	// Unattended says that standard input is not a person's to answer on.
	Unattended bool
	// InChat says that the user can carry the run on by typing the next message.
	InChat bool
	// Publish, if set, is given the summary of a review or a triage to print and
	// to act on. Otherwise its text is printed.
	Publish func(res *shirabe.Result, summary *spec.Summary) error

	host     *host.Host
	options  *flags.Options
	approver approver
	agent    *spec.Agent
	// conversation is nil until there is reason to expect a second message.
	conversation *shirabe.Conversation
	// last is the run as it last stood, or nil if it has not begun.
	last *shirabe.Result
	// unread is set while a customer's message is kept out by a call that waits.
	unread bool
}

// New returns a session that is not yet planned.
func New(h *host.Host, o *flags.Options) *Session {
	h.Quiet = o.Quiet
	return &Session{host: h, options: o, approver: approver{screen: h.Log}}
}

// With calls work with a new session. With --json it then prints the run, however
// work has ended, unless that was over a mistake in the usage.
func With(h *host.Host, o *flags.Options, work func(*Session) error) error {
	s := New(h, o)
	err := work(s)
	if !o.JSON || exit.Code(err) == exit.BadUsage {
		return err
	}
	res := s.last
	if res == nil || exit.NeedsReport(err) {
		res = output.FailedResult(res, err)
	}
	if unprinted := output.JSON(res); unprinted != nil {
		return unprinted
	}
	return err
}

// Last returns the run as it last stood, or nil if it has not begun.
func (s *Session) Last() *shirabe.Result { return s.last }

// Agent returns the agent, once the session is prepared.
func (s *Session) Agent() *shirabe.Agent { return s.agent.Agent }

// Plan settles the specification: that of the flags, or that of the stored run
// which they name, with what they change in it.
func (s *Session) Plan(ctx context.Context) error {
	given, err := s.options.Spec()
	if err != nil {
		return err
	}
	if s.options.Continue == "" {
		s.Spec = given
		return nil
	}
	if err := s.readStored(ctx); err != nil {
		return err
	}
	return s.Spec.Amend(given)
}

func (s *Session) readStored(ctx context.Context) error {
	o := s.options
	if o.NoStore {
		return exit.Usage("a stored run cannot go on with --no-store; leave that out")
	}
	st, id, err := s.host.FindRun(ctx, o.Continue)
	if err != nil {
		return err
	}
	s.last, err = shirabe.ReadResult(ctx, st, id)
	if err != nil {
		return err
	}
	if o.Owner != "" && o.Owner != s.last.Owner {
		return exit.Usage("run %s is not %s's; `shirabe runs --owner` lists an owner's runs", id, o.Owner)
	}
	s.Spec, err = spec.Decode(s.last.Data)
	switch {
	case errors.Is(err, spec.ErrNewer):
		return exit.Usage("run %s cannot go on here, since %w; upgrade shirabe", id, err)
	case err != nil && slices.Contains(CostOnlyAgents(), s.last.Agent):
		return exit.Usage("run %s holds only the cost of a `shirabe %s`; repeat that command, or name another run from `shirabe runs`", id, s.last.Agent)
	case err != nil:
		return exit.Usage("run %s was started by another program or by an agent; carry it on from there", id)
	case s.Spec.Served:
		return exit.Usage("run %s was started through a server, whose agents and limits it needs; carry it on from there", id)
	}
	return nil
}

// CostOnlyAgents returns the names of the runs that hold only what a command spent.
func CostOnlyAgents() []string { return []string{"classify", "eval"} }

// Prepare builds the agent. All that can be wrong with the flags shows here,
// before any money is spent.
func (s *Session) Prepare(ctx context.Context) error {
	if err := s.Spec.Check(); err != nil {
		return err
	}
	if err := output.CheckReportPath(s.Spec.Out); err != nil {
		return err
	}
	if err := s.Spec.SettleTools(); err != nil {
		return err
	}
	env, err := s.environment(ctx)
	if err != nil {
		return err
	}
	current := s.Spec
	if s.last != nil {
		current.Model = cmp.Or(s.options.Model, s.last.Model) // a fallback may have taken over
	}
	s.agent, err = current.Build(env)
	if err != nil {
		return err
	}
	s.host.CloseAtEnd(s.agent)
	if docs := env.Toolbox.Folder; docs != nil && s.Spec.SearchesDocuments() {
		if err := s.index(ctx, docs); err != nil {
			return err
		}
	}
	if s.last == nil {
		return nil
	}
	s.conversation = s.agent.Conversation(s.last.ID)
	if s.options.Model == "" && s.options.Effort == "" && s.options.Display == "" {
		return nil
	}
	return s.conversation.Steer(shirabe.Steering{Model: s.options.Model, Effort: s.options.Effort, Display: s.options.Display})
}

// environment opens all that the agent needs on this machine.
func (s *Session) environment(ctx context.Context) (env spec.Env, err error) {
	if s.Client == nil {
		s.Client, err = host.NewClient(ctx, &s.Spec.Settings)
		if err != nil {
			return env, err
		}
	}
	env.Base.Client = s.Client
	env.Locale = output.Locale()
	if !s.options.NoStore {
		env.Base.Journal, err = s.host.Store(ctx)
		if err != nil {
			return env, err
		}
	}
	if s.Attended() {
		env.Base.Approve = s.approver.ask
	}
	s.host.NoCache = s.options.NoStore
	resuming := s.last != nil
	env.Toolbox, err = s.host.OpenToolbox(ctx, &s.Spec.Settings, s.Spec.ToolNames(), resuming)
	return env, err
}

// Attended reports whether there is a person to ask for approvals.
func (s *Session) Attended() bool {
	return !s.Unattended && term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stderr)
}

// index notes in the specification what can be searched, for the report to say.
func (s *Session) index(ctx context.Context, docs *files.Folder) error {
	// Indexing can take a while, so a missing key is reported first.
	if err := s.Client.CheckCredentials(); err != nil {
		return err
	}
	summary, err := s.host.Indexed(func() (files.Summary, error) { return docs.Survey(ctx) })
	if err != nil {
		return err
	}
	if summary.Files+summary.Pending+len(summary.Skipped) == 0 {
		return exit.Usage("there are no files in %s; check --docs", strings.Join(s.Spec.Folders.Roots, ", "))
	}
	s.Spec.Indexed = summary.Files + summary.Pending
	s.Spec.Skipped = nil
	for _, skip := range summary.Skipped {
		s.Spec.Skipped = append(s.Spec.Skipped, report.Skip{Path: skip.Path, Reason: skip.Reason})
	}
	return nil
}

// Begin plans and prepares for a command that brings a new message.
func (s *Session) Begin(ctx context.Context) error {
	if err := s.Plan(ctx); err != nil {
		return err
	}
	if s.Spec.WritesTask() {
		return exit.Usage("run %s is a %s, which takes no further message; `shirabe resume %[1]s` finishes it", s.last.ID, s.Spec.Kind)
	}
	if s.options.Out == "" {
		s.Spec.Out = "" // that file has the answer to the earlier message
	}
	return s.Prepare(ctx)
}

// Reopen plans and prepares for a stored run that gets no new message.
func (s *Session) Reopen(ctx context.Context, ref string) error {
	if ref == "" {
		return exit.Usage("RUN is empty; give an id, the start of one, or last")
	}
	s.options.Continue = ref
	if err := s.Plan(ctx); err != nil {
		return err
	}
	return s.Prepare(ctx)
}
