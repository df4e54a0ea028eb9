package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/term"
)

const (
	// maxMessage is about twice what the largest context window holds.
	maxMessage = 8 << 20
	// stdinPatience is how long piped input may take to begin before it is doubted.
	stdinPatience = 2 * time.Second
)

// pipedName is the name of the attachment that piped input becomes.
const pipedName = "stdin"

var errNoTask = usage("the task is empty; give it as an argument, or pipe it in")

// readTask returns the task in the arguments, with what is piped in as an
// attachment, which is private. With no arguments, what is piped in is the task.
func (a *app) readTask(ctx context.Context, args []string, encoding string) (string, []shirabe.Attachment, error) {
	words := without(args, "-")
	task, insisted := strings.TrimSpace(strings.Join(words, " ")), len(words) < len(args)

	var piped string
	if insisted || a.hasPipedInput(task != "") {
		var err error
		piped, err = a.readPiped(ctx, encoding)
		if visual, ok := errors.AsType[*extract.VisualError](err); ok && task != "" {
			return task, []shirabe.Attachment{{Name: pipedName, Data: visual.Data}}, nil
		} else if err != nil && !ok && !errors.Is(err, extract.ErrEmpty) {
			return "", nil, usage("piped input: %w", err)
		}
	}
	switch {
	case len(piped) > maxMessage:
		return "", nil, usage("piped input is over %d MiB, more than Claude can read at once; save it and use `shirabe research --docs`", maxMessage>>20)
	case task == "" && piped == "":
		return "", nil, errNoTask
	case task != "" && piped != "":
		// A log can have a NUL in it, which a text attachment cannot.
		return task, []shirabe.Attachment{{Name: pipedName, Data: []byte(strings.ReplaceAll(piped, "\x00", "\uFFFD"))}}, nil
	}
	return task + piped, nil, nil
}

// checkNoPaths refuses a file that stands beside a task, as after `--docs *.pdf`.
// Claude would get its name and not its content.
func (o *options) checkNoPaths(args []string) error {
	isProse := func(arg string) bool {
		return !exists(arg) && (strings.Contains(arg, " ") || term.Width(arg) > utf8.RuneCountInString(arg))
	}
	for i, arg := range args {
		leads := i == 0 && len(args) > 1 && strings.ContainsAny(arg, `./\`)
		if arg == "-" || !exists(arg) || !leads && !slices.ContainsFunc(args, isProse) {
			continue
		}
		flag := "--attach (a file) or --dir (a folder)"
		if o.Kind == kindResearch {
			flag = "--docs"
		}
		return usage("%s would be sent as a word of the task, and not read; put %s before each path, or the whole task in quotes", arg, flag)
	}
	return nil
}

func (a *app) readPiped(ctx context.Context, encoding string) (string, error) {
	doc, err := untilDone(ctx, func() (extract.Document, error) {
		// As text, so that the source of a page is not reduced to its article.
		return extract.Read(ctx, os.Stdin, extract.Options{Name: "stdin.txt", Encoding: encoding})
	})
	if doc.Unread != "" {
		a.log.Print(term.Yellow, "piped input: "+doc.Unread+"; --attach sends a PDF whole")
		doc.Pages = append(doc.Pages, "(In this file, "+doc.Unread+".)")
	}
	a.warnOfSecrets("piped input", doc.Masked.Count)
	return secret.WithNote(strings.Join(doc.Pages, "\n\n"), doc.Masked.Count), err
}

// untilDone gives up on a read that cannot be cancelled, once ctx is done. The
// read is left blocked, so the process should be about to end.
func untilDone[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var got, none T
	done := make(chan error, 1)
	go func() {
		var err error
		got, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return got, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// hasPipedInput decides whether to read standard input. A job runner or ssh can
// hand down a pipe that nobody will ever write to or close, and that must not
// hang a task which is complete; but a slow command in a pipeline is waited for.
func (a *app) hasPipedInput(haveTask bool) bool {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil || info.Mode()&os.ModeCharDevice != 0:
		return false
	case !haveTask || !term.Idle(os.Stdin, stdinPatience):
		return true
	case mayBeFed() || !term.Idle(os.Stdin, 0):
		a.log.Print(term.Dim, "Waiting for piped input. If there is none, add </dev/null.")
		return true
	}
	a.log.Print(term.Yellow, "Nothing came on stdin, so the task goes without it. To wait for it, add the argument -.")
	return false
}

// mayBeFed reports whether standard input is some process's output, as it is in
// a pipeline. Only Linux can tell that it is not.
func mayBeFed() bool {
	pipe, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		return true
	}
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/[12]") // the pattern is well formed
	return slices.ContainsFunc(outputs, func(fd string) bool {
		target, _ := os.Readlink(fd) // a process may have gone, or be another user's
		return target == pipe
	})
}
