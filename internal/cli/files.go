package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// readSettings reads a small text file, as an editor or PowerShell saves it.
func readSettings(path, encoding string) (string, error) {
	text, err := textfile.ReadIn(path, encoding, extract.Text)
	if err != nil {
		return "", usageError{err}
	}
	return text, nil
}

func readSchema(path, encoding string) (string, error) {
	text, err := readSettings(path, encoding)
	if err != nil {
		return "", err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return "", usage("%s is not JSON (%w); --schema takes a JSON Schema", path, err)
	}
	return compact.String(), nil
}

func unreadable(path string, err error) error {
	return usage("cannot read %s: %w; check the path", path, withoutPath(err))
}

func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (a *app) readAttachments(ctx context.Context, paths []string, encoding string) ([]shirabe.Attachment, error) {
	var attachments []shirabe.Attachment
	for _, path := range paths {
		attachment, masked, err := readAttachment(ctx, path, encoding)
		if err != nil {
			return nil, usage("--attach: %w", err)
		}
		a.warnOfSecrets(path, masked)
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

// readAttachment returns a file in a form that can be sent, and how many secrets
// are masked in it.
func readAttachment(ctx context.Context, path, encoding string) (_ shirabe.Attachment, masked int, _ error) {
	file, refusal := shirabe.ReadAttachment(path)
	isPDF := bytes.HasPrefix(file.Data, []byte("%PDF-"))
	switch {
	case refusal != nil && (len(file.Data) == 0 || len(file.Data) > maxMessage):
		return file, 0, refusal
	case refusal == nil && !isPDF && utf8.Valid(file.Data):
		_, masked = secret.Mask(string(file.Data)) // the run masks it
		return file, masked, nil
	case refusal == nil && !isPDF:
		return file, 0, nil
	}
	// The API takes no Office file and only UTF-8, but their text will do. So will
	// that of a PDF, if it has a secret to be masked.
	doc, err := extract.Read(ctx, bytes.NewReader(file.Data), extract.Options{Name: path, Encoding: encoding})
	_, isVisual := errors.AsType[*extract.VisualError](err)
	switch {
	case isVisual, refusal == nil && doc.Masked.Count == 0:
		return file, 0, refusal
	case err != nil:
		return file, 0, fmt.Errorf("%s: %w", path, err)
	}
	file.Data = []byte(secret.WithNote(joinPages(doc.Pages, doc.Paged), doc.Masked.Count))
	return file, doc.Masked.Count, nil
}

func (a *app) warnOfSecrets(name string, masked int) {
	if masked > 0 {
		a.log.Print(term.Yellow, term.OneLine(name+": "+secret.Note(masked)))
	}
}
