// Package editor is the line editor of a chat. It is apart from package term so
// that programs which only print do not link readline.
package editor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reeflective/readline"
	tty "golang.org/x/term"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// Editor reads messages from the terminal on standard input and output, with
// readline's keys and the user's .inputrc. A paste is one message, however many
// lines it has, and Enter after a backslash begins another line.
type Editor struct {
	shell  *readline.Shell
	prompt string
	// cursorRow is the row of the message that the cursor is in, from 0.
	cursorRow int
}

// New returns an editor whose history begins with the given messages.
func New(prompt string, history []string) (*Editor, error) {
	shell := readline.NewShell()
	shell.Prompt.Primary(func() string { return prompt })
	e := &Editor{shell: shell, prompt: prompt}
	shell.AcceptMultiline = e.accept
	shell.PasteTransformer = term.Safe
	shell.SyntaxHighlighter = func(line []rune) string { // called before each redraw
		e.makeRoom(line, shell.Cursor().Pos())
		return string(line)
	}
	err := errors.Join(
		shell.Config.Set("enable-bracketed-paste", true),
		shell.Config.Set("convert-meta", false), // or é would be taken for Alt-i
		// Keys that arrive together with the terminal's answer to a probe are lost.
		shell.Config.Set("cursor-position-probe", false),
	)
	past := readline.NewInMemoryHistory()
	for _, message := range history {
		_, failed := past.Write(term.Safe(message))
		err = errors.Join(err, failed)
	}
	shell.History.Add("messages", past)
	return e, err
}

// accept reports whether Enter ends the message. If not, the shell puts a new line
// where the backslash was.
func (e *Editor) accept(line []rune) bool {
	last := len(line) - 1
	if last < 0 || line[last] != '\\' {
		return true
	}
	e.shell.Line().Set(line[:last]...)
	e.shell.Cursor().Set(last)
	return false
}

// makeRoom scrolls until the message and a spare row fit on the screen, which
// the shell cannot do for itself without its probe.
func (e *Editor) makeRoom(line []rune, cursor int) {
	width, _ := term.Size(os.Stdout)
	lastRow := func(text []rune) int {
		rows := 0
		for part := range strings.SplitSeq(string(text), "\n") {
			rows += 1 + term.Width(e.prompt+part)/max(width, 1)
		}
		return rows - 1
	}
	if below := lastRow(line) + 1 - e.cursorRow; below > 0 {
		fmt.Printf("%s\x1b[%dA", strings.Repeat("\x1bD", below), below)
	}
	e.cursorRow = lastRow(line[:min(cursor, len(line))])
}

// Read returns the next message, or io.EOF on Ctrl-D. Ctrl-C abandons the line,
// and gives an empty message. Once ctx is done the editor cannot be used again.
func (e *Editor) Read(ctx context.Context) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := tty.GetState(fd)
	if err != nil {
		return "", err
	}
	e.cursorRow = 0
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = e.shell.Readline()
		if errors.Is(err, readline.ErrInterrupt) {
			line, err = "", nil
		}
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		fmt.Print("\x1b[?2004l\r\n") // the editor is left blocked, so undo its paste mode
		return "", errors.Join(ctx.Err(), tty.Restore(fd, before))
	}
}
