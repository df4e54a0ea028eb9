package report

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

// A doubt is a part of the answer that was not found to be right.
type doubt struct {
	number int
	check  shirabe.Check
	// culprits are the figures and quotations that a claim is doubted for.
	culprits []span
	// label is the finding in a word or two, and reason the clause that explains it.
	label, reason string
	// exhibits are what the source has.
	exhibits []*exhibit
	places   []Place
	// hasCard is set for a fault that is among those listed with their exhibits.
	hasCard bool
}

func (d *doubt) tone() tone { return toneOf(d.check.Status) }

func (d *doubt) isClaim() bool { return d.check.Kind == shirabe.CheckClaim }

// isSentence tells a claim, or the text that cites a source, from a figure, a
// quotation or a link.
func (d *doubt) isSentence() bool { return d.isClaim() || d.check.Kind == shirabe.CheckCitation }

// isMarked reports whether it gets a warning in the answer. An unchecked citation
// shows in its number, and a link that was only mentioned asserts nothing.
func (d *doubt) isMarked() bool {
	isReference := d.check.Kind == shirabe.CheckCitation || d.check.Kind == shirabe.CheckLink
	return d.check.Status == shirabe.NotFound || !isReference || d.check.Why == check.WhyUnknownSource
}

// gatherDoubts numbers them from first. A figure or quotation that a claim is
// doubted for is part of that doubt, so that the reason is given once.
func (r *report) gatherDoubts(first int) {
	explained := map[span]bool{}
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckClaim && c.Status != shirabe.Found {
			d := r.newDoubt(c)
			for _, part := range r.checksIn(spanOf(c)) {
				if isCulprit(part, c) {
					d.culprits = append(d.culprits, spanOf(part))
					explained[spanOf(part)] = explained[spanOf(part)] || part.Status != shirabe.NotFound || len(d.culprits) == 1
				}
			}
			r.doubts = append(r.doubts, d)
		}
	}
	cited := r.citedLocations()
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckCitation && !cited[c.Source] && c.Status != shirabe.NotFound {
			c.Status, c.Why = shirabe.NotFound, check.WhyUnknownSource
		}
		isExplained := isFigureOrQuote(c) && explained[spanOf(c)]
		if c.Kind != shirabe.CheckClaim && c.Status != shirabe.Found && !isExplained {
			r.doubts = append(r.doubts, r.newDoubt(c))
		}
	}
	slices.SortStableFunc(r.doubts, func(a, b *doubt) int { return a.check.Start - b.check.Start })
	for i, d := range r.doubts {
		d.number = first + i
	}
	faults, _ := r.doubtsWith(shirabe.NotFound)
	for _, d := range faults {
		d.hasCard = true
	}
}

func (r *report) citedLocations() map[string]bool {
	cited := map[string]bool{}
	for _, s := range r.sources {
		cited[s.location] = true
	}
	return cited
}

func isFigureOrQuote(c shirabe.Check) bool {
	return c.Kind == shirabe.CheckFigure || c.Kind == shirabe.CheckQuote
}

// isCulprit reports whether a part of a claim fails for the same reason as the claim.
func isCulprit(part, claim shirabe.Check) bool {
	return isFigureOrQuote(part) && part.Status != shirabe.Found && part.Why == claim.Why
}

func (r *report) newDoubt(c shirabe.Check) *doubt {
	w := r.words
	d := &doubt{check: c, label: w.statuses[c.Status], reason: w.reason(c)}
	if d.isClaim() {
		d.label = w.verdicts[verdictOf(c)]
	}
	if c.Status != shirabe.NotFound {
		return d
	}
	d.exhibits = r.exhibitsOf(c.Evidence, "")
	if len(d.exhibits) == 0 && c.Kind != shirabe.CheckLink && c.Kind != shirabe.CheckCitation {
		for _, cited := range r.citationsIn(spanOf(c)) {
			if cited.note != nil && cited.check.Status == shirabe.Found {
				d.exhibits = append(d.exhibits, cited.note.exhibits...)
			}
		}
	}
	const mostExhibits = 3
	d.exhibits = d.exhibits[:min(len(d.exhibits), mostExhibits)]
	return d
}

// warning returns the words that stand beside a doubt in the answer.
func (r *report) warning(d *doubt) string {
	switch {
	case d.reason == "" || wasNotJudged(d.check):
		return d.label
	case d.isClaim():
		return d.label + r.words.colon + d.reason
	}
	return d.reason
}

// subject returns the words of the answer that a doubt is about.
func (r *report) subject(d *doubt) string {
	if d.isSentence() {
		return oneLine(r.textIn(spanOf(d.check)), maxSentence)
	}
	return oneLine(d.check.Text, maxLabel)
}

// inContext returns the sentence that a doubt is in, with what is doubted marked.
func (r *report) inContext(d *doubt) markedText {
	sentence, culprits := spanOf(d.check), d.culprits
	if !d.isSentence() {
		sentence, culprits = sentenceAround(r.res.Text, sentence), []span{sentence}
	}
	return newMarkedText(r.res.Text, culprits).part(sentence).readable().shortened()
}

// textIn returns a part of the answer without its markup.
func (r *report) textIn(s span) string { return readable(s.of(r.res.Text)) }

// doubtsWith returns those with a status, up to the length of a list, and how many
// more there are. Claims that the judge did not get to are left out: the verdict
// has their number and the reason.
func (r *report) doubtsWith(status shirabe.CheckStatus) (doubts []*doubt, more int) {
	for _, d := range r.doubts {
		if d.check.Status == status && !wasNotJudged(d.check) {
			doubts = append(doubts, d)
		}
	}
	shown := min(len(doubts), maxEntries)
	return doubts[:shown], len(doubts) - shown
}

// uncheckedEntries lists what could not be checked, each thing once.
func (r *report) uncheckedEntries() (entries []entry) {
	doubts, more := r.doubtsWith(shirabe.Unchecked)
	for _, d := range doubts {
		e := entry{r.subject(d), r.warning(d)}
		if !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	return append(entries, r.moreEntry(more)...)
}
