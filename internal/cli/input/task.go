package input

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

const (
	// MaxMessage is about twice what the largest context window holds.
	MaxMessage = 8 << 20
	// stdinPatience is how long piped input may take to begin before it is doubted.
	stdinPatience = 2 * time.Second
)

// ErrNoTask means that there was no task in the arguments, and none was piped in.
var ErrNoTask = exit.Usage("the task is empty; give it as an argument, or pipe it in")

// Reader reads the parts of a message.
type Reader struct {
	// Log is told of anything that could not be read as it was given.
	Log *term.Screen
	// Encoding is that of text that is not UTF-8.
	Encoding string
}

// Task returns the task in the arguments, with what is piped in as an attachment,
// which is private. With no arguments, what is piped in is the task.
func (r Reader) Task(ctx context.Context, args []string) (string, []shirabe.Attachment, error) {
	mustReadStdin := slices.Contains(args, "-")
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" })
	task := strings.TrimSpace(strings.Join(words, " "))

	var piped string
	var err error
	if mustReadStdin || r.hasPipedInput(task != "") {
		piped, err = r.readPiped(ctx)
	}
	visual, isVisual := errors.AsType[*extract.VisualError](err)
	switch {
	case isVisual && task != "":
		return task, []shirabe.Attachment{{Name: spec.PipedName, Data: visual.Data}}, nil
	case err != nil && !isVisual && !errors.Is(err, extract.ErrEmpty):
		return "", nil, exit.Usage("piped input: %w", err)
	case len(piped) > MaxMessage:
		return "", nil, exit.Usage("piped input is over %d MiB, more than Claude can read at once; save it and use `shirabe research --docs`", MaxMessage>>20)
	case task == "" && piped == "":
		return "", nil, ErrNoTask
	case task == "":
		return piped, nil, nil
	case piped == "":
		return task, nil, nil
	}
	// A log can have a NUL in it, which a text attachment cannot.
	piped = strings.ReplaceAll(piped, "\x00", "\uFFFD")
	return task, []shirabe.Attachment{{Name: spec.PipedName, Data: []byte(piped)}}, nil
}

func (r Reader) readPiped(ctx context.Context) (string, error) {
	doc, err := UntilDone(ctx, func() (extract.Document, error) {
		// As text, so that the source of a page is not reduced to its article.
		return extract.Read(ctx, os.Stdin, extract.Options{Name: "stdin.txt", Encoding: r.Encoding, SkipOCR: true})
	})
	if doc.Unread != "" {
		r.Log.Print(term.Yellow, "piped input: "+term.OneLine(doc.Unread)+"; --attach sends a PDF whole")
		doc.Pages = append(doc.Pages, "(In this file, "+doc.Unread+".)")
	}
	r.WarnOfSecrets("piped input", doc.Masked.Count)
	return secret.WithNote(strings.Join(doc.Pages, "\n\n"), doc.Masked.Count), err
}

// UntilDone gives up on a read that cannot be cancelled, once ctx is done. The
// read is left blocked, so the process should be about to end.
func UntilDone[T any](ctx context.Context, read func() (T, error)) (T, error) {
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

// hasPipedInput decides whether to read standard input. A CI runner or ssh can
// hand down a pipe that nobody will ever write to or close, and that must not
// hang a task which is complete; but a slow command in a pipeline is waited for.
func (r Reader) hasPipedInput(haveTask bool) bool {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil || info.Mode()&os.ModeCharDevice != 0:
		return false
	case !haveTask || !term.Idle(os.Stdin, stdinPatience):
		return true
	case mayBeFed() || !term.Idle(os.Stdin, 0):
		r.Log.Print(term.Dim, "Waiting for piped input. If there is none, add </dev/null.")
		return true
	}
	r.Log.Print(term.Yellow, "Nothing came on stdin, so the task goes without it. To wait for it, add the argument -.")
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
