package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// Attachments reads the files of --attach.
func (r Reader) Attachments(ctx context.Context, paths []string) ([]shirabe.Attachment, error) {
	var attachments []shirabe.Attachment
	for _, path := range paths {
		attachment, masked, err := r.readAttachment(ctx, path)
		if err != nil {
			return nil, exit.Usage("--attach: %w", err)
		}
		r.WarnOfSecrets(path, masked)
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

// readAttachment returns a file in a form that can be sent, and how many secrets
// are masked in it.
func (r Reader) readAttachment(ctx context.Context, path string) (_ shirabe.Attachment, masked int, _ error) {
	file, refusal := shirabe.ReadAttachment(path)
	isPDF := bytes.HasPrefix(file.Data, []byte("%PDF-"))
	isEncoded := extract.IsEncoded(path, file.Data)
	switch {
	case refusal != nil && (len(file.Data) == 0 || len(file.Data) > MaxMessage):
		return file, 0, refusal
	case isEncoded:
	case refusal == nil && !isPDF && utf8.Valid(file.Data):
		_, masked = secret.Mask(string(file.Data)) // the run masks it
		return file, masked, nil
	case refusal == nil && !isPDF:
		return file, 0, nil
	}
	// The API takes no Office file or mail, and only UTF-8, but their text will do. So will
	// that of a PDF, if it has a secret to be masked.
	doc, err := extract.Read(ctx, bytes.NewReader(file.Data), extract.Options{Name: path, Encoding: r.Encoding, SkipOCR: true})
	_, isVisual := errors.AsType[*extract.VisualError](err)
	switch {
	case isVisual, refusal == nil && isPDF && doc.Masked.Count == 0:
		return file, 0, refusal
	case err != nil:
		return file, 0, fmt.Errorf("%s: %w", path, err)
	}
	text := JoinPages(doc.Pages, doc.Paged)
	if doc.Unread != "" {
		r.Log.Print(term.Yellow, term.OneLine(path+": "+doc.Unread))
		text += "(In this file, " + doc.Unread + ".)\n"
	}
	file.Data = []byte(secret.WithNote(text, doc.Masked.Count))
	return file, doc.Masked.Count, nil
}

// WarnOfSecrets tells the user how many secrets were masked in what they gave, if any.
func (r Reader) WarnOfSecrets(name string, masked int) {
	if masked > 0 {
		r.Log.Print(term.Yellow, term.OneLine(name+": "+secret.Note(masked)))
	}
}

// JoinPages returns the text of a document, with a line before each page if numbered.
func JoinPages(pages []string, numbered bool) string {
	var b strings.Builder
	for i, page := range pages {
		if numbered {
			fmt.Fprintf(&b, "[page %d]\n", i+1)
		}
		b.WriteString(page + "\n\n")
	}
	return b.String()
}
