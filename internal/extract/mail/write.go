package mail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
	"github.com/shirabe-agent/shirabe/internal/extract/webpage"
)

// write adds a part to the document, or says why it could not.
func (r *reader) write(p part) {
	switch {
	case r.ctx.Err() != nil:
	case p.kind == "multipart/alternative":
		r.writeAlternative(p.parts)
	case strings.HasPrefix(p.kind, "multipart/"):
		for _, inner := range p.parts {
			r.write(inner)
		}
	case p.isText():
		text, err := r.readText(p)
		if err != nil {
			r.builder.AddUnread(fmt.Sprintf("the text of the mail was not read (%v)", err))
			return
		}
		r.builder.AddPage(text, 1)
	case strings.HasSuffix(p.kind, "-signature"), p.embedded && (p.kind == "text/css" || strings.HasPrefix(p.kind, "font/")):
	default:
		r.writeAttachment(p)
	}
	if p.damaged {
		r.builder.AddUnread("the mail is damaged or cut short, and part of it was not read")
	}
}

func (p part) isText() bool { return !p.attached && (p.kind == "text/plain" || p.kind == "text/html") }

// writeAlternative writes one form of the text: the richest that can be read,
// since only HTML has tables and struck text. It writes any other part too, such
// as an invitation.
func (r *reader) writeAlternative(forms []part) {
	best := -1
	for i, form := range slices.Backward(forms) {
		if best < 0 && r.hasText(form) {
			best = i
		}
	}
	for i, form := range forms {
		if i == best || best < 0 || !form.isText() && form.parts == nil {
			r.write(form)
		}
	}
}

func (r *reader) hasText(p part) bool {
	if !p.isText() {
		return slices.ContainsFunc(p.parts, part.isText)
	}
	text, err := r.readText(p)
	return err == nil && strings.TrimSpace(text.Pages[0]) != ""
}

func (r *reader) readText(p part) (document.Document, error) {
	if p.kind == "text/html" {
		return webpage.Read(r.ctx, p.data, webpage.Options{Charset: p.parameters["charset"], Encoding: r.options.Encoding, Whole: true})
	}
	text, err := charset.DecodeReceived(p.data, p.parameters["charset"], r.options.Encoding)
	if err != nil {
		return document.Document{}, err
	}
	if strings.EqualFold(p.parameters["format"], "flowed") {
		text = unflow(text, strings.EqualFold(p.parameters["delsp"], "yes"))
	}
	var b document.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		b.Add(document.Block{}, strings.Trim(paragraph, "\n"))
	}
	return b.Document()
}

// unflow joins the lines that the sender's program broke, which end in a space.
// With dropSpace, that space was added only to mark the break.
func unflow(text string, dropSpace bool) string {
	var b strings.Builder
	// open is true within a broken line, whose quotation marks are quotes.
	var open bool
	var quotes string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.TrimLeft(line, ">")
		marks := line[:len(line)-len(words)]
		if open && marks != quotes {
			b.WriteByte('\n')
			open = false
		}
		if open || marks == "" {
			line = strings.TrimPrefix(words, " ")
		}
		open, quotes = strings.HasSuffix(line, " ") && line != "-- ", marks
		if open && dropSpace {
			line = line[:len(line)-1]
		}
		b.WriteString(line)
		if !open {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func (r *reader) writeAttachment(p part) {
	name := fmt.Sprintf("the attachment %.200s", cmp.Or(p.name, "of type "+strings.ToValidUTF8(p.kind, "")))
	// A sender's program often gives any file a general type, so its name counts for more.
	contentType := p.kind
	if p.name != "" && p.kind != "message/rfc822" {
		contentType = "application/octet-stream"
	}
	if encoding := p.parameters["charset"]; encoding != "" {
		contentType += "; charset=" + encoding
	}
	doc, err := r.options.ReadAttachment(p.name, contentType, p.data)
	switch {
	case err == nil:
		r.builder.AddEmbedded(name, doc)
	case p.embedded && strings.HasPrefix(p.kind, "image/"):
		r.builder.Add(document.Block{Kind: document.KindPicture}, p.name)
	default:
		r.builder.AddUnread(fmt.Sprintf("%s was not read (%v)", name, err))
	}
}
