package askcmd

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
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/term/editor"
)

// Chat returns the chat command.
func Chat(h *host.Host) *cobra.Command {
	o := &flags.Options{Kind: spec.Run}
	cmd := &cobra.Command{
		Use:   "chat [--continue [RUN]]",
		Short: "Talk with Claude, with the tools of run",
		Long: `Talk with Claude. Ctrl-C stops a reply and keeps the conversation, and Ctrl-D
or "exit" leaves. End a line with \ to type another, and type /help for the keys.
Piped input is one message a line.

` + toolsHelp,
		Example: `  shirabe chat --dir ./notes
  shirabe chat --tools web_search,web_fetch --max-cost 1
  shirabe chat --agent support --policy policy.md --mcp shop.json
  shirabe chat --continue`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 && o.Continue == "last" {
				o.Continue = args[0] // a flag whose value is optional cannot take the next word
				return nil
			}
			if len(args) > 0 {
				return errors.New("chat takes no arguments; for one task, use `shirabe run`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return session.With(h, o, func(s *session.Session) error {
				c := &chat{host: h, options: o, session: s}
				return c.run(cmd.Context())
			})
		},
	}
	o.AddContinue(cmd.Flags())
	cmd.Flags().Lookup("continue").NoOptDefVal = "last"
	o.AddAgent(cmd.Flags())
	o.AddShared(cmd.Flags())
	return cmd
}

const chatHelp = `Enter          send the message; a paste is one message
\ then Enter   begin another line
Up, Ctrl-R     bring back an earlier message
Ctrl-C         stop a reply, or drop what you have typed
Ctrl-D, /exit  leave; shirabe chat --continue comes back`

// A chat sends the user's lines to a session, one after another.
type chat struct {
	host    *host.Host
	options *flags.Options
	session *session.Session
	// attachments go with the first message that is taken.
	attachments []shirabe.Attachment
}

// A messageSource returns the user's next message, or [io.EOF].
type messageSource func(context.Context) (string, error)

func (c *chat) run(ctx context.Context) (err error) {
	typed := term.IsTerminal(os.Stdin)
	if typed && c.options.JSON {
		return exit.Usage("chat --json prints once, at the end, so it takes piped messages; see a typed chat with `shirabe show last --json`")
	}
	reader := input.Reader{Log: c.host.Log, Encoding: c.options.Encoding}
	c.attachments, err = reader.Attachments(ctx, c.options.Attach)
	if err != nil {
		return err
	}
	if err := c.session.Begin(ctx); err != nil {
		return err
	}
	c.session.ExpectMore()
	if typed {
		return c.atTerminal(ctx)
	}
	return c.overPipe(ctx)
}

func (c *chat) say(ctx context.Context, message string) error {
	before := c.session.Last()
	err := c.session.Send(ctx, message, shirabe.Attach(c.attachments...), shirabe.Interactive())
	if c.session.Last() != before {
		c.attachments = nil
	}
	return err
}

// overPipe stops at the first message that does not end well, since the later
// ones were written in the belief that it would.
func (c *chat) overPipe(ctx context.Context) error {
	next := c.plainLines()
	anySent := false
	for {
		message, err := next(ctx)
		switch {
		case errors.Is(err, io.EOF) && anySent:
			return nil
		case errors.Is(err, io.EOF):
			return exit.Usage("no message came on stdin; pipe in one a line, or start chat at a terminal")
		case err != nil:
			return err
		case strings.TrimSpace(message) == "":
			continue
		}
		if err := c.say(ctx, message); err != nil {
			return err
		}
		anySent = true
	}
}

// plainLines reads standard input with no editing.
func (c *chat) plainLines() messageSource {
	lines := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, input.MaxMessage)
	return func(ctx context.Context) (string, error) {
		more, err := input.UntilDone(ctx, func() (bool, error) {
			more := lines.Scan()
			return more, lines.Err()
		})
		if err != nil {
			return "", exit.Usage("cannot read a message (one a line, of up to %d MiB): %w", input.MaxMessage>>20, err)
		}
		if !more {
			return "", io.EOF
		}
		doc, err := extract.Read(ctx, strings.NewReader(lines.Text()), extract.Options{Name: "stdin.txt", Encoding: c.session.Spec.Encoding})
		if err != nil && !errors.Is(err, extract.ErrEmpty) {
			return "", exit.Usage("piped input: %w", err)
		}
		return strings.Join(doc.Pages, ""), nil
	}
}

func (c *chat) atTerminal(ctx context.Context) error {
	// Here Ctrl-C ends a reply, and only SIGTERM ends the command.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	next, err := c.editedLines()
	if err != nil {
		return err
	}
	c.session.InChat = true
	c.host.Log.Print(term.Dim, "Ctrl-C stops a reply. Ctrl-D leaves. /help lists the keys.")
	if last := c.session.Last(); last != nil {
		c.host.Log.Print(term.Dim, fmt.Sprintf("Going on with run %s, after: %s", last.ID, term.Clip(last.Task, 60)))
		if len(last.Pending) > 0 {
			c.host.Complain(untilCtrlC(ctx, c.session.Resume))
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
		case strings.TrimSpace(message) == "/help":
			for line := range strings.SplitSeq(chatHelp, "\n") {
				c.host.Log.Print(0, line)
			}
			continue
		}
		err = untilCtrlC(ctx, func(ctx context.Context) error { return c.say(ctx, message) })
		if exit.Code(err) == exit.BadUsage && c.session.Last() == nil {
			return err // such as a missing key, which no message can mend
		}
		c.host.Complain(err)
		c.host.Log.Print(0, "")
	}
	return exit.Reported(ctx.Err())
}

func untilCtrlC(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return work(ctx)
}

// isFarewell knows the words that leave other prompts, which would be paid for here.
func isFarewell(message string) bool {
	word := strings.TrimPrefix(strings.TrimSpace(message), "/")
	return word == "exit" || word == "quit"
}

// editedLines reads with a line editor. Its history is the run's earlier messages,
// so that there is no second file of what the user said.
func (c *chat) editedLines() (messageSource, error) {
	const prompt = "> "
	if term.FormatOf(os.Stdout).Width == 0 {
		// The editor draws on standard output, which here is a file or a pipe.
		return prompted(c.plainLines(), prompt), nil
	}
	var history []string
	if last := c.session.Last(); last != nil {
		for _, step := range last.Steps {
			if step.Kind == shirabe.StepMessage {
				history = append(history, step.Text)
			}
		}
	}
	lines, err := editor.New(prompt, history)
	return lines.Read, err
}

// prompted shows a prompt before each line, and joins one that ends in a backslash
// to the next.
func prompted(next messageSource, prompt string) messageSource {
	return func(ctx context.Context) (string, error) {
		var message strings.Builder
		for {
			fmt.Fprint(os.Stderr, prompt)
			line, err := next(ctx)
			if err != nil {
				return "", err
			}
			line, goesOn := strings.CutSuffix(line, `\`)
			message.WriteString(line)
			if !goesOn {
				return message.String(), nil
			}
			message.WriteByte('\n')
		}
	}
}
