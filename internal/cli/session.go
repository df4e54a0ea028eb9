package cli

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/models"
)

// A session drives one run, new or stored, from this process.
type session struct {
	*app
	opts   *options
	recipe recipe
	// client is set beforehand only by the demo.
	client *shirabe.Client
	models *models.Table
	agent  *shirabe.Agent
	// job is set for a review or a triage.
	job *job
	// conversation is nil until there is reason to expect a second message.
	conversation *shirabe.Conversation
	// last is the run as it last stood, if it has begun.
	last *shirabe.Result
	// inChat is set while the user can simply type the next message.
	inChat bool
	// unattended is set when standard input is not a person's to answer on.
	unattended bool
	// unread is set while a customer's message is kept out by a call that waits.
	unread bool
	// asked is the call that was last put to the person at the terminal.
	asked shirabe.Pending
}

// withSession calls work with a session that is not yet prepared, and keeps the
// promise of --json however work ends.
func (a *app) withSession(o *options, work func(*session) error) error {
	s := &session{app: a, opts: o}
	err := work(s)
	if !o.json || exitCode(err) == exitUsage {
		return err
	}
	res := s.last
	if _, ran := errors.AsType[reported](err); err != nil && !ran || res == nil {
		res = failedResult(res, err)
	}
	return cmp.Or(printJSON(res), err)
}

// plan settles the recipe: that of the flags, laid over the stored run's if they
// name one.
func (s *session) plan(ctx context.Context) (err error) {
	o := s.opts
	s.recipe, err = o.given()
	if err != nil || o.stored == "" {
		return err
	}
	if o.noStore {
		return usage("a stored run cannot go on with --no-store; leave that out")
	}
	st, id, err := s.findRun(ctx, o.stored)
	if err != nil {
		return err
	}
	s.last, err = shirabe.ReadResult(ctx, st, id)
	if err != nil {
		return err
	}
	if o.owner != "" && o.owner != s.last.Owner {
		return usage("run %s is not %s's; `shirabe runs --owner` lists an owner's runs", id, o.owner)
	}
	stored, ok := recipeOf(s.last)
	if !ok && slices.Contains([]string{kindClassify, kindEval}, s.last.Agent) {
		return usage("run %s holds only the cost of a `shirabe %s`; repeat that command, or name another run from `shirabe runs`", id, s.last.Agent)
	} else if !ok {
		return usage("run %s was started by another program or by an agent; carry it on from there", id)
	}
	given := s.recipe
	s.recipe = stored
	s.job = s.storedJob()
	return s.recipe.amend(given)
}

// prepare builds the agent. All that can be wrong with the flags shows here,
// before any money is spent.
func (s *session) prepare(ctx context.Context) (err error) {
	o, r := s.opts, &s.recipe
	if err := cmp.Or(r.checkAgentFlags(), checkReportPath(r.Out)); err != nil {
		return err
	}
	cfg := r.config()
	cfg.Client = s.client
	if cfg.Client == nil {
		cfg.Client, err = r.client(ctx)
		if err != nil {
			return err
		}
	}
	s.models = cfg.Client.Models()
	if s.last != nil {
		cfg.Model, cfg.Effort = cmp.Or(o.Model, s.last.Model), cmp.Or(o.Effort, cfg.Effort)
	}
	if !o.noStore {
		cfg.Journal, err = s.openStore(ctx)
		if err != nil {
			return err
		}
	}
	if s.attended() {
		cfg.Approve = s.askApproval
	}
	s.indexing.hidden = o.quiet
	if s.job != nil {
		s.agent, s.job.task, err = s.job.agent(cfg)
	} else {
		s.agent, err = kindOf(r.Kind).agent(ctx, s.app, r, cfg)
	}
	if err != nil || s.last == nil {
		return err
	}
	s.conversation = s.agent.Conversation(s.last.ID)
	if o.Model == "" && o.Effort == "" {
		return nil
	}
	return s.conversation.Steer(shirabe.Steering{Model: o.Model, Effort: o.Effort})
}

// begin is plan and prepare for a command that brings a new message.
func (s *session) begin(ctx context.Context) error {
	if err := s.plan(ctx); err != nil {
		return err
	}
	if s.job != nil {
		return usage("run %s is a %s, which takes no further message; `shirabe resume %[1]s` finishes it", s.last.ID, s.recipe.Kind)
	}
	if s.opts.Kind != kindRun && s.opts.Kind != s.recipe.Kind {
		return usage("run %s is not %s; use `shirabe run --continue`", s.last.ID, s.opts.Kind)
	}
	if s.opts.Out == "" {
		s.recipe.Out = "" // that file has the answer to the earlier message
	}
	return s.prepare(ctx)
}

// ask is the whole of a command that sends one task.
func (s *session) ask(ctx context.Context, args []string) error {
	if err := s.opts.checkNoPaths(args); err != nil {
		return err
	}
	attachments, err := s.readAttachments(ctx, s.opts.attach, s.opts.Encoding)
	if err != nil {
		return err
	}
	task, piped, err := s.readTask(ctx, args, s.opts.Encoding)
	if errors.Is(err, errNoTask) && s.opts.stored != "" {
		return usage(`--continue takes a run and then the task, as in --continue last "And then?"`)
	} else if err != nil {
		return err
	}
	if err := s.begin(ctx); err != nil {
		return err
	}
	attachments = append(attachments, piped...)
	if len(attachments) > 0 && !s.attended() {
		if err := s.recipe.checkWebStaysOpen(); err != nil {
			return err
		}
	}
	return s.send(ctx, task, shirabe.Attach(attachments...))
}

func (s *session) send(ctx context.Context, message string, more ...shirabe.RunOption) error {
	options := slices.Concat(s.runOptions(), more)
	options = append(options, shirabe.WithContextText(kindOf(s.recipe.Kind).context(&s.recipe)))
	if s.conversation == nil {
		return s.drive(s.agent.Stream(ctx, message, options...))
	}
	if s.recipe.Kind == kindSupport {
		return s.sendToSupport(ctx, message, options)
	}
	if s.last != nil && s.last.Status == shirabe.StatusWaiting {
		for _, call := range s.last.Pending {
			s.log.Print(term.Yellow, term.OneLine("The "+call.Name+" call that waited is dropped, since a new message follows it."))
		}
	}
	return s.drive(s.conversation.Stream(ctx, message, options...))
}

func (s *session) resume(ctx context.Context) error {
	options := s.runOptions()
	if s.opts.Lang != "" {
		options = append(options, shirabe.WithContextText(kindOf(s.recipe.Kind).context(&s.recipe)))
	}
	return s.drive(s.conversation.StreamResume(ctx, options...))
}

func (s *session) runOptions() []shirabe.RunOption {
	return []shirabe.RunOption{shirabe.WithData(s.recipe), shirabe.WithLimits(s.opts.limits), shirabe.WithOwner(s.opts.owner)}
}

// drive shows a run's progress, then its answer and how it ended.
func (s *session) drive(events iter.Seq2[shirabe.Event, error]) error {
	res, err := s.follow(events)
	if res == nil {
		return s.explainUnstarted(err)
	}
	s.last = res
	if s.recipe.Kind == kindSupport {
		s.tellCustomer(res)
	}
	return s.conclude(res, err)
}

func (s *session) follow(events iter.Seq2[shirabe.Event, error]) (res *shirabe.Result, err error) {
	p := newProgress(s)
	if !s.opts.quiet {
		defer s.log.Show(p.view)()
	}
	var ev shirabe.Event
	for ev, err = range events {
		if done, ok := ev.(shirabe.Done); ok {
			res = done.Result
		}
		p.note(ev)
	}
	return res, err
}
