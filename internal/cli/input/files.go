// Package input reads what the user gives a command: the task, piped input,
// attachments, and small files such as a policy, a schema or a list of labels.
package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// readSettings reads a small text file, as an editor or PowerShell saves it.
func readSettings(path, encoding string) (string, error) {
	text, err := textfile.ReadIn(path, encoding, extract.Text)
	if err != nil {
		return "", exit.Usage("%w", err)
	}
	return text, nil
}

// Policy reads the rules of the support agent.
func Policy(path, encoding string) (string, error) {
	return readProse(path, encoding, "what the agent may and may not do")
}

// Rubric reads a team's own rules for a triage.
func Rubric(path, encoding string) (string, error) {
	return readProse(path, encoding, "how issues are to be ranked and labelled")
}

// Background reads the value of --context: the notes, or the file that follows an @.
func (r Reader) Background(value string) (string, error) {
	path, inFile := strings.CutPrefix(value, "@")
	if !inFile {
		if filepath.Ext(value) != "" && Exists(value) {
			return "", exit.Usage("to read notes from a file, write --context @%s", value)
		}
		return value, nil
	}
	text, err := readProse(path, r.Encoding, "what Claude should know first")
	if err != nil {
		return "", err
	}
	text, masked := secret.Mask(text)
	r.WarnOfSecrets(path, masked)
	return text, nil
}

// readProse refuses an empty file, and says what the user should write in it.
func readProse(path, encoding, subject string) (string, error) {
	text, err := readSettings(path, encoding)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", exit.Usage("%s is empty; write down %s", path, subject)
	}
	return text, nil
}

// Schema reads a JSON Schema, and returns it without spacing.
func Schema(path, encoding string) (string, error) {
	text, err := readSettings(path, encoding)
	if err != nil {
		return "", err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return "", exit.Usage("%s is not JSON (%w); --schema takes a JSON Schema", path, err)
	}
	return compact.String(), nil
}

// Unreadable is the error for a path of the user's that could not be opened.
func Unreadable(path string, err error) error {
	return exit.Usage("cannot read %s: %w; check the path", path, WithoutPath(err))
}

// WithoutPath returns the cause of an error of the file system, for a message that
// names the path itself.
func WithoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
