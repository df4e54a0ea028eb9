package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/term/editor"
)

func (a *app) chatCommand() *cobra.Command {
	o := &options{recipe: recipe{Kind: kindRun}}
	cmd := &cobra.Command{
		Use:   "chat [--continue [RUN]]",
		Short: "Talk with Claude, with the tools of run",
		Long: `Talk with Claude. Ctrl-C stops a reply and keeps the conversation, and Ctrl-D
or "exit" leaves. Piped input is one message a line.

` + toolsHelp,
		Example: `  shirabe chat --dir ./notes
  shirabe chat --tools web_search,web_fetch --max-cost 1
  shirabe chat --agent support --policy policy.md --mcp shop.json
  shirabe chat --continue`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 && o.stored == "last" {
				o.stored = args[0] // a flag whose value is optional cannot take the next word
			} else if len(args) > 0 {
				return errors.New("chat takes no arguments; for one task, use `shirabe run`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withSession(o, func(s *session) error { return s.chat(cmd.Context()) })
		},
	}
	o.addContinue(cmd.Flags())
	cmd.Flags().Lookup("continue").NoOptDefVal = "last"
	o.addAgent(cmd.Flags())
	o.addShared(cmd.Flags())
	return cmd
}

func (s *session) chat(ctx context.Context) error {
	typed := term.IsTerminal(os.Stdin)
	if typed && s.opts.json {
		return usage("chat --json prints once, at the end, so it takes piped messages; see a typed chat with `shirabe show last --json`")
	}
	attachments, err := s.readAttachments(ctx, s.opts.attach, s.opts.Encoding)
	if err != nil {
		return err
	}
	if err := s.begin(ctx); err != nil {
		return err
	}
	if s.conversation == nil {
		s.conversation = s.agent.NewConversation()
	}
	say := func(ctx context.Context, message string) error {
		before := s.last
		err := s.send(ctx, message, shirabe.Attach(attachments...), shirabe.Interactive())
		if s.last != before {
			attachments = nil // they went with this message
		}
		return err
	}
	if typed {
		return s.chatAtTerminal(ctx, say)
	}
	return s.chatOverPipe(ctx, say)
}

// chatOverPipe stops at the first message that does not end well, since the
// later ones were written in the belief that it would.
func (s *session) chatOverPipe(ctx context.Context, say func(context.Context, string) error) error {
	next, said := s.lineReader(), false
	for {
		message, err := next(ctx)
		switch {
		case errors.Is(err, io.EOF) && said:
			return nil
		case errors.Is(err, io.EOF):
			return usage("no message came on stdin; pipe in one a line, or start chat at a terminal")
		case err != nil:
			return err
		case strings.TrimSpace(message) == "":
			continue
		}
		if err := say(ctx, message); err != nil {
			return err
		}
		said = true
	}
}

func (s *session) lineReader() func(context.Context) (string, error) {
	lines := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxMessage)
	return func(ctx context.Context) (string, error) {
		if more, err := untilDone(ctx, func() (bool, error) { return lines.Scan(), lines.Err() }); err != nil {
			return "", usage("cannot read a message (one a line, of up to %d MiB): %w", maxMessage>>20, err)
		} else if !more {
			return "", io.EOF
		}
		doc, err := extract.Read(ctx, strings.NewReader(lines.Text()), extract.Options{Name: "stdin.txt", Encoding: s.recipe.Encoding})
		if err != nil && !errors.Is(err, extract.ErrEmpty) {
			return "", usage("piped input: %w", err)
		}
		return strings.Join(doc.Pages, ""), nil
	}
}

func (s *session) chatAtTerminal(ctx context.Context, say func(context.Context, string) error) error {
	// Here Ctrl-C ends a turn, and only SIGTERM ends the command.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	turn := func(work func(context.Context) error) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		return work(ctx)
	}
	next, err := s.typedReader()
	if err != nil {
		return err
	}
	s.inChat = true
	s.log.Print(term.Dim, "Ctrl-C stops a reply. Ctrl-D leaves.")
	if s.last != nil {
		s.log.Print(term.Dim, fmt.Sprintf("Going on with run %s, after: %s", s.last.ID, term.Clip(s.last.Task, 60)))
		if len(s.last.Pending) > 0 {
			s.complain(turn(s.resume))
		}
	}
	for ctx.Err() == nil {
		message, err := next(ctx)
		switch {
		case errors.Is(err, io.EOF), isFarewell(message):
			return nil
		case err != nil:
			return err
		case strings.TrimSpace(message) == "":
			continue
		}
		err = turn(func(ctx context.Context) error { return say(ctx, message) })
		if exitCode(err) == exitUsage && s.last == nil {
			return err // such as a missing key, which no message can mend
		}
		s.complain(err)
		s.log.Print(0, "")
	}
	return reported{ctx.Err()}
}

// isFarewell knows the words that leave other prompts, which would be paid for here.
func isFarewell(message string) bool {
	word := strings.TrimPrefix(strings.TrimSpace(message), "/")
	return word == "exit" || word == "quit"
}

// typedReader has the run's earlier messages as its history, so that there is
// no second file of what the user said.
func (s *session) typedReader() (func(context.Context) (string, error), error) {
	const prompt = "> "
	if term.FormatOf(os.Stdout).Width == 0 {
		// The editor draws on standard output, which here is a file or a pipe.
		next := s.lineReader()
		return func(ctx context.Context) (string, error) {
			fmt.Fprint(os.Stderr, prompt)
			return next(ctx)
		}, nil
	}
	var history []string
	if s.last != nil {
		for _, step := range s.last.Steps {
			if step.Kind == shirabe.StepMessage {
				history = append(history, step.Text)
			}
		}
	}
	lines, err := editor.New(prompt, history)
	return lines.Read, err
}
