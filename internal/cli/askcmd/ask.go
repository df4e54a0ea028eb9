// Package askcmd has the commands that bring Claude a message: research, run, chat
// and demo.
package askcmd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

const toolsHelp = `Tools:
  calculate                             exact arithmetic, and dates
  read_file, list_files, search_files,
  grep_files, view_page, query_tables   read-only, within --dir
  web_search, web_fetch                 ask first once a file or piped input is read
  github_issues, github_search_issues,
  github_issue                          read-only, with GITHUB_TOKEN
  think, notes                          a decision record, and a shared notebook
  agent                                 sub-agents with the other tools
  those of the servers in --mcp         ask first, unless --allow-tool names them`

// ask is the whole of a command that sends one task.
func ask(ctx context.Context, h *host.Host, o *flags.Options, args []string) error {
	return session.With(h, o, func(s *session.Session) error {
		task, attachments, err := readMessage(ctx, h, o, args)
		if err != nil {
			return err
		}
		if err := s.Begin(ctx); err != nil {
			return err
		}
		if len(attachments) > 0 && !s.Attended() {
			if err := s.Spec.CheckPrivateInput(); err != nil {
				return err
			}
		}
		return s.Send(ctx, task, shirabe.Attach(attachments...))
	})
}

// readMessage returns the task, and what --attach and piped input add to it.
func readMessage(ctx context.Context, h *host.Host, o *flags.Options, args []string) (string, []shirabe.Attachment, error) {
	if path := pathAmong(args); path != "" {
		flag := "--attach (a file) or --dir (a folder)"
		if o.Kind == spec.Research {
			flag = "--docs"
		}
		return "", nil, exit.Usage("%s would be sent as a word of the task, and not read; put %s before each path, or the whole task in quotes", path, flag)
	}
	reader := input.Reader{Log: h.Log, Encoding: o.Encoding}
	attachments, err := reader.Attachments(ctx, o.Attach)
	if err != nil {
		return "", nil, err
	}
	task, piped, err := reader.Task(ctx, args)
	if errors.Is(err, input.ErrNoTask) && o.Continue != "" {
		return "", nil, exit.Usage(`--continue takes a run and then the task, as in --continue last "And then?"`)
	}
	return task, append(attachments, piped...), err
}

// pathAmong returns an argument that is a path and not a word of the task, as
// after `--docs *.pdf`, or "". That is a file beside a quoted sentence, or a path
// at the head of several words.
func pathAmong(args []string) string {
	besideSentence := slices.ContainsFunc(args, isSentence)
	for i, arg := range args {
		leads := i == 0 && len(args) > 1 && strings.ContainsAny(arg, `./\`)
		if arg != "-" && input.Exists(arg) && (leads || besideSentence) {
			return arg
		}
	}
	return ""
}

// isSentence also knows Japanese and Chinese, which have wide letters and no spaces.
func isSentence(arg string) bool {
	hasWideLetters := term.Width(arg) > utf8.RuneCountInString(arg)
	return !input.Exists(arg) && (strings.Contains(arg, " ") || hasWideLetters)
}
