package check

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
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
	Note  string   `json:"note,omitempty"`
}

// A dossier is a claim with its evidence, ready to go into a brief.
type dossier struct {
	claim      *claim
	cites, see []exhibit
	pictures   []*shirabe.Source
	note       string
}

// The limits of one brief, and of what is sought for a claim that cites nothing.
const (
	mostClaims    = 20
	mostBytes     = 48_000
	mostPictures  = 4
	mostContext   = 240
	mostQuestion  = 1500
	screenedPlace = 3
	confirmedRoom = 8000
)

// dossierOf gathers the evidence for c. A thorough one, which is for a verdict
// that will stand, looks further for a claim that cites nothing.
func (e *examiner) dossierOf(c *claim, isThorough bool) dossier {
	d := dossier{claim: c}
	var cited, others []*passage
	for _, citation := range c.cited {
		cited = append(cited, citation.passages...)
		d.pictures = append(d.pictures, citation.pictures()...)
		if len(citation.passages) > 0 && citation.passages[0].reading.fetched {
			others = append(others, e.bestPassages(c.text, citation.passages[0].reading.passages, 2)...)
		}
	}
	for _, p := range cited {
		others = append(others, p.introduction()...)
	}
	var notes []string
	for _, part := range c.parts {
		if part.Kind == shirabe.CheckCitation {
			continue
		}
		others = append(others, part.found.passages...)
		for _, evidence := range part.Evidence {
			if evidence.Source == "" && evidence.Formula != "" {
				d.see = append(d.see, exhibit{Formula: evidence.Formula, Text: evidence.Text})
			}
		}
		if part.found.isNowhere {
			notes = append(notes, part.Text+": no source has this figure")
		} else if part.Status == shirabe.Unchecked && part.Why != WhyUncited && part.Why != WhyUnreadable {
			notes = append(notes, part.Text+": "+Explain(part.Check, "en"))
		}
	}
	d.note = strings.Join(notes, "; ")
	if len(c.cited) == 0 {
		others = append(others, e.seekEvidence(c, isThorough)...)
		d.see = append(d.see, e.toolReports(c)...)
		if isThorough {
			d.pictures = e.latestPictures()
		}
	}
	c.shown = unique(slices.Concat(cited, others))
	for _, p := range c.shown {
		if slices.Contains(cited, p) {
			d.cites = append(d.cites, p.exhibit())
		} else {
			d.see = append(d.see, p.exhibit())
		}
	}
	d.pictures = unique(d.pictures)
	for _, picture := range d.pictures {
		shown := exhibit{From: placeOf(picture), Picture: pictureName(picture)}
		if len(c.cited) > 0 {
			d.cites = append(d.cites, shown)
		} else {
			d.see = append(d.see, shown)
		}
	}
	return d
}

// introduction returns the passage before a table that has no caption, which is
// then all that can say what its figures are.
func (p *passage) introduction() []*passage {
	for _, t := range p.tables() {
		first := slices.Index(p.reading.passages, t.rows[0].passage)
		if t.from.Caption == "" && first > 0 {
			return p.reading.passages[first-1 : first]
		}
	}
	return nil
}

func unique[T comparable](list []T) []T {
	var kept []T
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// seekEvidence returns the passages that may bear on a claim that cites nothing:
// those cited beside it, the likest, and then the rest that the answer cites.
func (e *examiner) seekEvidence(c *claim, isThorough bool) []*passage {
	var nearby, cited []*passage
	for _, citation := range c.nearby {
		nearby = append(nearby, citation.passages...)
	}
	for _, citation := range e.citations {
		cited = append(cited, citation.passages...)
	}
	nearby = unique(nearby)
	found := slices.Concat(nearby[:min(len(nearby), screenedPlace)], e.bestPassages(c.text, e.allPassages(), screenedPlace))
	if !isThorough {
		return found
	}
	var kept []*passage
	room := confirmedRoom
	for _, p := range slices.Concat(found, e.bestPassages(c.text, cited, screenedPlace), cited) {
		if !slices.Contains(kept, p) && (len(p.text) <= room || len(kept) == 0) {
			kept, room = append(kept, p), room-len(p.text)
		}
	}
	return kept
}

// toolReports returns the likest of what tools returned that is no source.
func (e *examiner) toolReports(c *claim) []exhibit {
	const most = 2
	own := e.ownWords()
	if own.pieces == nil {
		for _, report := range own.reports {
			for _, text := range evidence.Passages(report.text) {
				own.pieces = append(own.pieces, exhibit{From: "the tool " + report.tool, Text: text})
				own.pieceTerms = append(own.pieceTerms, e.termsOf(text))
			}
		}
	}
	order, _ := e.rank(c.text, own.pieceTerms)
	var best []exhibit
	for _, i := range order[:min(len(order), most)] {
		best = append(best, own.pieces[i])
	}
	return best
}

// latestPictures returns the last few that Claude was shown, which it may have
// had no way to cite.
func (e *examiner) latestPictures() []*shirabe.Source {
	all := e.library.pictures
	return slices.Clone(all[max(0, len(all)-mostPictures):])
}

func placeOf(s *shirabe.Source) string {
	place := s.Location
	if s.Page > 0 {
		place += ", page " + strconv.Itoa(s.Page)
	}
	return place
}

// pictureName differs between two pictures of one page.
func pictureName(s *shirabe.Source) string {
	return fmt.Sprintf("picture-%08x", crc32.ChecksumIEEE([]byte(s.Picture.Base64)))
}

// exhibit returns p with what stands outside it and is needed to read it.
func (p *passage) exhibit() exhibit {
	r := p.reading
	x := exhibit{From: placeOf(r.source), Headings: strings.Join(p.headings(), " > "), Formula: r.source.Query, Text: strings.TrimSpace(p.text)}
	if d := r.document; d.title != "" && d.title != d.location || d.date != "" {
		x.From += " (" + strings.Trim(d.title+", "+d.date, ", ") + ")"
	}
	text := fold(p.text)
	isMissing := func(part string) bool { return !strings.Contains(text, fold(part)) }
	var outside []string
	for _, t := range p.tables() {
		t.parse()
		outside = append(outside, t.from.Caption, t.unit)
		var headers []string
		for _, c := range t.from.Columns {
			headers = append(headers, c.Header)
		}
		if slices.ContainsFunc(headers, isMissing) {
			outside = append(outside, "Columns: | "+strings.Join(headers, " | ")+" |")
		}
	}
	if len(p.rows) > 0 {
		outside = append(outside, p.rows[0].group)
	} else if r.source.Layout == nil && len(r.remarks) > 0 {
		outside = append(outside, r.remarks[0].Text)
	}
	x.Table = strings.Join(slices.DeleteFunc(outside, func(part string) bool { return !isMissing(part) }), "\n")
	if i := slices.Index(r.passages, p); i > 0 && len(p.rows) == 0 && !strings.HasSuffix(r.passages[i-1].text, "\n") {
		previous := r.passages[i-1].text
		x.Before = "…" + previous[runeStart(previous, max(0, len(previous)-mostContext)):]
	}
	return x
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
		Cites: b.idsOf(d.cites), See: b.idsOf(d.see), Note: d.note,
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
