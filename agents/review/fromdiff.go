package review

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

const maxDiff = 64 << 20

// FromDiff reads a unified diff. If it is of the current repository, Claude may
// read the version of that which the diff leads to, checked out or not. If it is of
// files in the current folder, Claude may read that folder.
//
// An empty diff is a change with no files. Faults in the diff match [shirabe.ErrInvalid].
func FromDiff(ctx context.Context, diff io.Reader, o Options) (*Change, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	top, err := repoTop(ctx, dir)
	inRepo := err == nil
	if inRepo {
		dir = top
	}
	text, files, err := parseInput(diff)
	if err != nil {
		return nil, err
	}
	c, err := buildChange(files, dir, o)
	if err != nil || len(c.Files) == 0 {
		return c, err
	}
	commits, messages := commitsIn(text)
	c.Background.Commits = cleanMessages(messages)
	if !inRepo {
		c.useFolder(files)
		return c, nil
	}
	c.findVersion(ctx, files, commits)
	if len(c.Readable) > 0 {
		c.Background.Guidelines = defaultGuidelines(ctx, dir, c.Files)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

func readDiff(diff io.Reader, dir string, o Options) (*Change, error) {
	_, files, err := parseInput(diff)
	if err != nil {
		return nil, err
	}
	return buildChange(files, dir, o)
}

// parseInput returns the text of a diff, and its files with their bytes as they came.
func parseInput(diff io.Reader) (text string, files []File, err error) {
	data, err := io.ReadAll(io.LimitReader(diff, maxDiff+1))
	if err != nil {
		return "", nil, shirabe.Invalid("reading the diff: %w", err)
	}
	if len(data) > maxDiff {
		return "", nil, shirabe.Invalid("the diff is over %d MiB; review a folder at a time", maxDiff>>20)
	}
	// The files of a diff each have their own encoding, unless PowerShell saved it.
	text = strings.TrimPrefix(string(data), "\ufeff")
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		text, err = extract.Text(data, "")
		if err != nil {
			return "", nil, shirabe.Invalid("reading the diff: %w", err)
		}
	}
	files, err = parseDiff(text)
	if err != nil {
		return "", nil, shirabe.Invalid("the diff is damaged at %w; make it again with git diff", err)
	}
	if len(files) == 0 && strings.TrimSpace(text) != "" {
		return "", nil, shirabe.Invalid("the input is not a unified diff; make one with git diff --no-color or diff -u")
	}
	return text, files, nil
}

func buildChange(files []File, dir string, o Options) (*Change, error) {
	b, err := newBuilder("a diff", dir, o)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if err := b.addChanged(f); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// commitsIn returns the commits that git show, git log or git format-patch named
// in a diff, and their messages.
func commitsIn(diff string) (commits, messages []string) {
	var message strings.Builder
	inMessage := false
	endMessage := func() {
		if inMessage {
			messages = append(messages, message.String())
		}
		message.Reset()
		inMessage = false
	}
	for line := range strings.Lines(diff) {
		word, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		name, _, _ := strings.Cut(rest, " ")
		switch {
		case (word == "commit" || word == "From") && isCommitID(name):
			endMessage()
			commits = append(commits, name)
			inMessage = true
		case word == "diff" || word == "---":
			endMessage()
		case word == "Author:" || word == "From:" || word == "Date:":
		case inMessage:
			message.WriteString(strings.TrimPrefix(line, "    "))
		}
	}
	endMessage()
	return commits, messages
}

// isCommitID reports whether name is the whole or the start of a hash, and so
// cannot be taken for an option or a path.
func isCommitID(name string) bool {
	return len(name) >= 7 && len(name) <= 64 && strings.Trim(name, "0123456789abcdef") == ""
}
