// Package mail reads a mail with its attachments, a mailbox of them, or a web page
// that was saved as one.
package mail

import (
	"bytes"
	"context"
	"fmt"
	"net/mail"
	"net/textproto"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// Options say how to read the parts of a mail.
type Options struct {
	// ReadAttachment reads an attached file. Its error is given as the reason why
	// the attachment was not read.
	ReadAttachment func(name, contentType string, data []byte) (document.Document, error)
	// Encoding is that of text which is not UTF-8 and does not declare its own.
	Encoding string
}

// Read returns the mail in data: who wrote to whom, its text, and then the text of
// each attachment. Of a mailbox, it returns a page for each mail.
func Read(ctx context.Context, data []byte, options Options) (document.Document, error) {
	r := reader{ctx: ctx, options: options}
	if !bytes.Contains(data, []byte("\n")) { // as old Macs end lines
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	messages := splitMailbox(bytes.TrimLeft(data, "\ufeff\r\n"))
	var first mail.Header
	for i, message := range messages {
		if len(messages) > 1 {
			r.builder.NewPage()
		}
		header, err := r.readMessage(message)
		switch {
		case ctx.Err() != nil:
			return document.Document{}, ctx.Err()
		case r.builder.Err() != nil:
			return document.Document{}, r.builder.Err()
		case err != nil && len(messages) == 1:
			return document.Document{}, err
		case err != nil:
			r.builder.AddUnread(fmt.Sprintf("mail %d was not read (%v)", i+1, err))
		case len(messages) == 1:
			first = header
		}
	}
	doc, err := r.builder.Document()
	doc.Title = r.decodeHeader(first.Get("Subject"))
	if date, err := first.Date(); err == nil {
		doc.Date = date.Format(time.DateOnly)
	}
	return doc, err
}

// separator matches the line that begins each mail of a mailbox: a sender and a time.
var separator = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^From \S+ .*\d\d:\d\d`)
})

func splitMailbox(data []byte) [][]byte {
	isSeparator := func(line []byte) bool { return bytes.HasPrefix(line, []byte("From ")) && separator().Match(line) }
	if first, _, _ := bytes.Cut(data, []byte("\n")); !isSeparator(first) {
		return [][]byte{data}
	}
	var messages [][]byte
	start, at := 0, 0
	for line := range bytes.Lines(data) {
		if isSeparator(line) {
			if at > 0 {
				messages = append(messages, data[start:at])
			}
			start = at + len(line)
		}
		at += len(line)
	}
	return append(messages, data[start:])
}

// IsEncoded reports whether data, whatever its name, is a mail that cannot be read
// as it is: one in several parts, in base64 or the like.
func IsEncoded(data []byte) bool {
	head := splitMailbox(data[:min(len(data), 64<<10)])[0]
	if name, _, ok := bytes.Cut(head[:min(len(head), 80)], []byte(":")); !ok || bytes.ContainsAny(name, " \n") {
		return false
	}
	message, err := mail.ReadMessage(bytes.NewReader(head))
	if err != nil || message.Header.Get("From") == "" && message.Header.Get("Mime-Version") == "" {
		return false
	}
	contentType := strings.ToLower(message.Header.Get("Content-Type"))
	encoding := strings.ToLower(message.Header.Get("Content-Transfer-Encoding"))
	return strings.HasPrefix(contentType, "multipart/") || strings.Contains(contentType, "iso-2022") ||
		encoding == "base64" || encoding == "quoted-printable"
}

// A reader writes mails into one document.
type reader struct {
	ctx     context.Context
	options Options
	builder document.Builder
	// parts counts those of the current mail.
	parts int
}

func (r *reader) readMessage(data []byte) (mail.Header, error) {
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%w: it does not begin with the header of a mail", document.ErrCorrupt)
	}
	r.parts = 0
	body, err := r.readPart(textproto.MIMEHeader(message.Header), message.Body, 0)
	if err != nil {
		return nil, err
	}
	if body.isEncrypted() {
		return nil, fmt.Errorf("%w, from a mail program that can open it", document.ErrEncrypted)
	}
	r.builder.Add(document.Block{Kind: document.KindHeading, Level: 1}, r.decodeHeader(message.Header.Get("Subject")))
	var lines []string
	for _, name := range []string{"From", "To", "Cc", "Date"} {
		if value := r.decodeHeader(strings.Join(message.Header[name], ", ")); value != "" {
			lines = append(lines, name+": "+value)
		}
	}
	r.builder.Add(document.Block{}, strings.Join(lines, "\n"))
	r.write(body)
	return message.Header, nil
}
