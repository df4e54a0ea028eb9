package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
)

// A claim is a sentence, or a row of a table, with all that it cites: one that
// draws on two passages is supported by neither alone.
type claim struct {
	text       string
	start, end int
	// under and after are its heading or lead-in, and the sentence before it.
	under, after string
	cited        []*citation
	// nearby are the citations in the rest of its paragraph.
	nearby []*citation
	// parts are the checks of its citations, quotations and figures.
	parts []*result
	// headerParts are those in the header of its table, which is judged with each row.
	headerParts []*result

	// verdict is empty until there is one, and stays so for what claims nothing.
	verdict     shirabe.ClaimVerdict
	why, reason string
	evidence    []shirabe.Evidence
	// shown are the passages that the judge was given for it.
	shown []*passage
}

// claimsOf returns all that may be a claim. Those that code has faulted, or that
// rest only on what cannot be read, have their verdict.
func (e *examiner) claimsOf(sentences []*sentence) []*claim {
	var claims []*claim
	var lastRow *tableRow
	for i, s := range sentences {
		b := s.block
		var c *claim
		switch {
		case b.row == nil:
			c = e.claimOfSentence(s)
			if i > 0 && !sentences[i-1].block.isHeading && sentences[i-1].block.row == nil {
				previous := sentences[i-1]
				c.after = strings.TrimSpace(previous.block.text[previous.from:previous.to])
			}
		case b.row != lastRow && !b.row.isHeader:
			c, lastRow = e.claimOfRow(b.row), b.row
		default:
			continue
		}
		c.under = strings.TrimSpace(b.under)
		e.gatherParts(c)
		isShortTitle := b.isHeading && isTerm(c.text)
		if len(c.parts) > 0 || strings.ContainsFunc(c.text, unicode.IsLetter) && !isShortTitle {
			c.decideByCode()
			claims = append(claims, c)
		}
	}
	return claims
}

func (e *examiner) claimOfSentence(s *sentence) *claim {
	b := s.block
	text := strings.TrimRightFunc(b.text[s.from:s.to], unicode.IsSpace)
	c := &claim{text: strings.TrimSpace(text), cited: s.cited, nearby: e.citing(b.span(0, len(b.text)))}
	c.start, c.end = b.span(s.from, s.from+max(1, len(text)))
	return c
}

func (e *examiner) claimOfRow(row *tableRow) *claim {
	var cells []string
	for _, cell := range row.cells {
		if cell.text != "" {
			cells = append(cells, strings.TrimPrefix(cell.column+": "+cell.text, ": "))
		}
	}
	c := &claim{text: strings.Join(cells, " | ")}
	c.start, c.end = row.span()
	c.cited = e.citing(c.start, c.end)
	c.headerParts = slices.DeleteFunc(slices.Clone(e.checksIn(row.header.span())), func(part *result) bool { return part.Kind != shirabe.CheckFigure })
	return c
}

func (e *examiner) gatherParts(c *claim) {
	for _, citation := range c.cited {
		c.parts = append(c.parts, citation.check)
	}
	for _, part := range e.checksIn(c.start, c.end) {
		if part.Kind == shirabe.CheckFigure || part.Kind == shirabe.CheckQuote {
			c.parts = append(c.parts, part)
		}
	}
}

func (c *claim) decideByCode() {
	for _, part := range c.parts {
		isWorse := c.verdict == "" || c.verdict == shirabe.Unsupported && contradicts(part.Why)
		if part.Status != shirabe.NotFound || !isWorse {
			continue
		}
		c.verdict, c.why, c.evidence = shirabe.Unsupported, part.Why, part.Evidence
		if contradicts(part.Why) {
			c.verdict = shirabe.Contradicted
		}
	}
	if c.verdict == "" && len(c.cited) > 0 && !slices.ContainsFunc(c.cited, (*citation).canBeSeen) {
		c.verdict, c.why = shirabe.NotChecked, c.cited[0].check.Why
	}
}

// canBeSeen reports whether the judge can be shown what is cited.
func (c *citation) canBeSeen() bool { return len(c.passages) > 0 || len(c.pictures()) > 0 }

func (c *citation) pictures() []*shirabe.Source {
	if c.document == nil || len(c.passages) > 0 {
		return nil
	}
	return c.document.picturesOf(c.Page)
}

// statesFact reports whether c has a citation or an amount of its own, and so
// cannot be passed over on a screening model's word.
func (c *claim) statesFact() bool {
	return slices.ContainsFunc(c.parts, func(part *result) bool {
		isOwnTerm := part.Kind == shirabe.CheckQuote && part.Status == shirabe.Found
		return !isOwnTerm && !part.found.isOfDate && part.Why != WhyFromQuestion
	})
}

// needsConfirming reports whether c has a figure that no source has, which is not
// to be accepted on a screening model's word.
func (c *claim) needsConfirming() bool {
	return slices.ContainsFunc(c.parts, func(part *result) bool { return part.found.isNowhere })
}

// addClaims makes a check of each claim that has a verdict, and settles what code
// left to the judge within it.
func (e *examiner) addClaims(claims []*claim) {
	statuses := map[shirabe.ClaimVerdict]shirabe.CheckStatus{
		shirabe.Supported:    shirabe.Found,
		shirabe.Contradicted: shirabe.NotFound,
		shirabe.Unsupported:  shirabe.NotFound,
		shirabe.NotChecked:   shirabe.Unchecked,
	}
	var checks []*result
	for _, c := range claims {
		if c.verdict == "" {
			c.settleParts()
			continue
		}
		if c.verdict == shirabe.Supported {
			c.settleParts()
		}
		check := shirabe.Check{
			Kind: shirabe.CheckClaim, Text: c.text, Start: c.start, End: c.end,
			Status: statuses[c.verdict], Verdict: c.verdict, Why: c.why, Reason: c.reason, Evidence: e.evidenceOf(c),
		}
		if len(c.cited) > 0 {
			check.Source = c.cited[0].Location
		} else if len(check.Evidence) > 0 {
			check.Source = check.Evidence[0].Source
		}
		checks = append(checks, &result{Check: check})
	}
	e.checks = append(checks, e.checks...)
}

func (c *claim) settleParts() {
	for _, part := range slices.Concat(c.parts, c.headerParts) {
		isUnseen := part.Kind == shirabe.CheckCitation && len(part.Evidence) == 0
		// The judge reads the same recognised digits, so it cannot tell that they are right.
		if part.Status == shirabe.Unchecked && !isUnseen && part.Why != WhyMisread {
			part.Status, part.Why = shirabe.Found, WhyJudged
		}
	}
}

func (e *examiner) evidenceOf(c *claim) []shirabe.Evidence {
	if len(c.evidence) > 0 || c.verdict == shirabe.NotChecked {
		return c.evidence
	}
	var evidence []shirabe.Evidence
	for _, part := range c.parts {
		if part.Kind != shirabe.CheckCitation && !part.found.isOfDate {
			evidence = addEvidence(evidence, part.Evidence...)
		}
	}
	for _, citation := range c.cited {
		if len(evidence) == 0 || len(citation.passages) == 0 {
			evidence = addEvidence(evidence, citation.check.Evidence...)
		}
	}
	if len(evidence) == 0 && c.verdict != shirabe.Unsupported {
		return e.bestEvidence(c.text, c.shown, 2)
	}
	return evidence
}
