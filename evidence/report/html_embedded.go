package report

import (
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// This file has what only an [Options.Embedded] report writes, or writes otherwise.

// fold writes a section that an embedded report folds away.
func (p *page) fold(heading string, content func()) {
	if p.isEmbedded {
		p.add(`<details class="fold"><summary>%s</summary>`, heading)
		content()
		p.add("</details>\n")
		return
	}
	p.add(`<section><h2>%s</h2>`, heading)
	content()
	p.add("</section>\n")
}

// opener returns the attribute by which a button names the card that it opens.
func (p *page) opener() string {
	if p.isEmbedded {
		return "data-card"
	}
	return "popovertarget"
}

// embeddedCard ends with a button for each place that the card rests on.
func (p *page) embeddedCard(id, class string, places []Place, content func(withPictures bool)) {
	p.add(`<div class="card %s" id="%s">`, class, id)
	content(true)
	p.add(`<p class="place-list">`)
	for _, place := range places {
		label := fmt.Sprintf(p.words.open, p.placeName(place.Source, place.Page))
		p.add(`<button class="place" data-card="%s" data-place="%d">%s</button>`, id, place.Number, label)
	}
	p.add("</p></div>\n")
}

// claimsOn returns the claims that rest on a note.
func (r *report) claimsOn(n *note) (claims []shirabe.Check) {
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckClaim && slices.ContainsFunc(n.citing, spanOf(c).overlaps) {
			claims = append(claims, c)
		}
	}
	return claims
}

// isSupportedAt reports whether the text that ends at an offset is in a claim that
// was found to be supported.
func (r *report) isSupportedAt(offset int) bool {
	before := r.checksIn(span{0, offset})
	for _, c := range slices.Backward(before) {
		if c.Kind == shirabe.CheckClaim {
			return c.Status == shirabe.Found && offset <= c.End
		}
	}
	return false
}

// claimList writes claims, each with its verdict and the reason for any doubt.
func (p *page) claimList(claims []shirabe.Check) {
	if len(claims) == 0 {
		return
	}
	shown := min(len(claims), maxEntries)
	p.add(`<ul class="claims">`)
	for _, c := range claims[:shown] {
		p.add(`<li class="%s"><span class="badge">%s</span> %s`, toneOf(c.Status), p.words.verdicts[verdictOf(c)], oneLine(p.textIn(spanOf(c)), maxSentence))
		if reason := p.words.reason(c); reason != "" {
			p.add(` <strong class="reason">%s</strong>`, reason)
		}
		p.add(`</li>`)
	}
	if shown < len(claims) {
		p.add(`<li class="quiet">%s</li>`, fmt.Sprintf(p.words.more, len(claims)-shown))
	}
	p.add(`</ul>`)
}

func (r *report) supportedClaims() []shirabe.Check {
	return slices.DeleteFunc(slices.Clone(r.checks), func(c shirabe.Check) bool { return c.Kind != shirabe.CheckClaim || c.Status != shirabe.Found })
}
