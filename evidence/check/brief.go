package check

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// A brief is one request to the judge. It is sent as JSON, so that nothing in a
// source or a claim can pass for anything but a string.
type brief struct {
	Question string        `json:"question,omitempty"`
	Sources  []briefSource `json:"sources"`
	Claims   []briefClaim  `json:"claims"`

	// claims runs beside Claims.
	claims   []*claim
	pictures []*shirabe.Source
	size     int
}

type briefSource struct {
	ID string `json:"id"`
	exhibit
}

// An exhibit is one piece of evidence, with all that is needed to read it.
type exhibit struct {
	From     string `json:"from,omitempty"`
	Headings string `json:"headings,omitempty"`
	Table    string `json:"table,omitempty"`
	Formula  string `json:"formula,omitempty"`
	Before   string `json:"before,omitempty"`
	Text     string `json:"text,omitempty"`
	// Picture is the name of an attachment.
	Picture string `json:"picture,omitempty"`
}

type briefClaim struct {
	ID    int    `json:"id"`
	Under string `json:"under,omitempty"`
	After string `json:"after,omitempty"`
	Text  string `json:"text"`
	// Cites and See hold the ids of sources: those that it cites, and others that may bear on it.
	Cites []string `json:"cites,omitempty"`
	See   []string `json:"see,omitempty"`
	Cells []string `json:"cells,omitempty"`
	Note  string   `json:"note,omitempty"`
}

// briefsOf packs dossiers into as few briefs as the limits allow.
func briefsOf(question string, dossiers []dossier) []*brief {
	var briefs []*brief
	for _, d := range dossiers {
		if len(briefs) == 0 || !briefs[len(briefs)-1].hasRoomFor(d) {
			briefs = append(briefs, &brief{Question: excerpt(question, mostQuestion), Sources: []briefSource{}})
		}
		briefs[len(briefs)-1].add(d)
	}
	return briefs
}

func (b *brief) hasRoomFor(d dossier) bool {
	return len(b.Claims) < mostClaims && b.size < mostBytes && len(unique(slices.Concat(b.pictures, d.pictures))) <= mostPictures
}

func (b *brief) add(d dossier) {
	c := d.claim
	b.claims, b.pictures = append(b.claims, c), unique(slices.Concat(b.pictures, d.pictures))
	b.Claims = append(b.Claims, briefClaim{
		ID: len(b.Claims) + 1, Text: c.text, Under: excerpt(c.under, mostContext), After: excerpt(c.after, mostContext),
		Cites: b.idsOf(d.cites), See: b.idsOf(d.see), Cells: d.cells, Note: d.note,
	})
}

// idsOf adds the exhibits that the brief lacks.
func (b *brief) idsOf(exhibits []exhibit) []string {
	var ids []string
	for _, x := range exhibits {
		i := slices.IndexFunc(b.Sources, func(s briefSource) bool { return s.exhibit == x })
		if i < 0 {
			i = len(b.Sources)
			b.Sources = append(b.Sources, briefSource{"s" + strconv.Itoa(i+1), x})
			b.size += len(x.Text)
		}
		ids = append(ids, b.Sources[i].ID)
	}
	return unique(ids)
}

// message returns the brief as the judge is sent it.
func (b *brief) message() (string, []shirabe.Attachment) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(b) // Strings and numbers cannot fail.
	var attachments []shirabe.Attachment
	for _, s := range b.pictures {
		data, _ := base64.StdEncoding.DecodeString(s.Picture.Base64) // The API took it.
		attachments = append(attachments, shirabe.Attachment{Name: pictureName(s), Data: data})
	}
	return strings.TrimSpace(text.String()), attachments
}

// key returns what decides the verdict on one claim of the brief.
func (b *brief) key(c briefClaim) string {
	parts := []any{b.Question, c.Under, c.After, c.Text, len(c.Cites)}
	for _, id := range slices.Concat(c.Cites, c.See) {
		if i := slices.IndexFunc(b.Sources, func(s briefSource) bool { return s.ID == id }); i >= 0 {
			parts = append(parts, b.Sources[i].exhibit)
		}
	}
	return fmt.Sprintf("%q", parts)
}
