package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

// A tone is how good a finding is. It is also a class in the style sheet.
type tone string

const (
	toneGood   tone = "found"
	toneBad    tone = "not_found"
	toneUnsure tone = "unchecked"
	// tonePlain is for words that were found when nobody judged their meaning.
	tonePlain tone = "compared"
)

func toneOf(status shirabe.CheckStatus) tone {
	switch status {
	case shirabe.Found:
		return toneGood
	case shirabe.NotFound:
		return toneBad
	}
	return toneUnsure
}

func (t tone) symbol() string {
	switch t {
	case toneGood:
		return "✓"
	case toneBad:
		return "✗"
	case toneUnsure:
		return "?"
	}
	return "≈"
}

// A verdict is what the checks of an answer come to.
type verdict struct {
	tone     tone
	headline string
	// counts has the claims by their verdict. It is nil if no claim was judged.
	counts []count
	// remark says what the headline and the counts leave out.
	remark string
}

type count struct {
	number int
	text   string
	tone   tone
}

// Verdict returns the line that a report opens with, as plain text. Its status is
// [shirabe.Found] only if claims were judged and the answer [Passes].
func Verdict(res *shirabe.Result, o Options) (line string, status shirabe.CheckStatus) {
	reports := newReports(res, o)
	r := reports[len(reports)-1]
	v := r.verdict()
	line = r.words.sentences(r.headline(v), r.breakdown(v))
	switch v.tone {
	case toneGood:
		return line, shirabe.Found
	case toneBad:
		return line, shirabe.NotFound
	}
	return line, shirabe.Unchecked
}

func (r *report) headline(v verdict) string {
	return v.tone.symbol() + " " + r.words.checks + r.words.colon + v.headline + r.words.period
}

// breakdown returns the rest of a verdict as sentences.
func (r *report) breakdown(v verdict) string {
	if v.counts == nil {
		return v.remark
	}
	var counts []string
	for _, c := range v.counts {
		counts = append(counts, c.text)
	}
	return r.words.sentences(strings.Join(counts, r.words.comma)+r.words.period, v.remark)
}

func (r *report) verdict() verdict {
	if r.hasClaims() {
		return r.verdictOnClaims()
	}
	w := r.words
	_, all := r.tallies()
	v := verdict{tone: all.tone(), headline: w.onlyWords}
	if all.total() > 0 {
		v.remark = w.count(all) + w.period
	}
	if len(r.res.Checks) == 0 {
		v.tone, v.headline = toneUnsure, w.nothingChecked
	}
	return v
}

func (r *report) hasClaims() bool {
	return slices.ContainsFunc(r.checks, func(c shirabe.Check) bool { return c.Kind == shirabe.CheckClaim })
}

// verdictOf goes by the status where the two disagree, as --strict does.
func verdictOf(claim shirabe.Check) shirabe.ClaimVerdict {
	switch {
	case claim.Status == shirabe.Found:
		return shirabe.Supported
	case claim.Status != shirabe.NotFound:
		return shirabe.NotChecked
	case claim.Verdict == shirabe.Contradicted:
		return shirabe.Contradicted
	}
	return shirabe.Unsupported
}

func (r *report) verdictOnClaims() verdict {
	w := r.words
	claims, total := map[shirabe.ClaimVerdict]int{}, 0
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckClaim {
			claims[verdictOf(c)]++
			total++
		}
	}
	counted := func(of shirabe.ClaimVerdict, t tone) count {
		return count{claims[of], fmt.Sprintf(w.counted, claims[of], strings.ToLower(w.verdicts[of])), t}
	}
	_, all := r.tallies()
	v := verdict{
		tone: all.tone(),
		counts: []count{
			counted(shirabe.Supported, toneGood), counted(shirabe.Contradicted, toneBad),
			counted(shirabe.Unsupported, toneBad), counted(shirabe.NotChecked, toneUnsure),
		},
		remark: r.judgeFailure(),
	}
	switch faults := claims[shirabe.Contradicted] + claims[shirabe.Unsupported]; {
	case faults > 0:
		v.headline = fmt.Sprintf(w.someFail.form(faults), faults, w.claims.of(total))
	case claims[shirabe.NotChecked] > 0:
		v.headline = fmt.Sprintf(w.someUnchecked.form(claims[shirabe.NotChecked]), claims[shirabe.NotChecked], w.claims.of(total))
	case Passes(r.res):
		v.tone, v.headline = toneGood, w.allSupported.of(total)
	default:
		v.headline = w.otherDoubts.of(all.notFound + all.unchecked)
	}
	return v
}

// judgeFailure says why the judge left claims unchecked, or is empty.
func (r *report) judgeFailure() string {
	i := slices.IndexFunc(r.checks, wasNotJudged)
	if i < 0 {
		return ""
	}
	return r.words.verdicts[shirabe.NotChecked] + r.words.colon + r.words.reason(r.checks[i]) + r.words.period
}

// wasNotJudged reports whether a claim is unchecked for a reason that has nothing
// to do with it, and so is given once for all.
func wasNotJudged(c shirabe.Check) bool {
	return c.Kind == shirabe.CheckClaim && c.Status == shirabe.Unchecked && (c.Why == check.WhyJudgeFailed || c.Why == check.WhyNoMoney)
}

// method says how the answer was checked, and so what a finding is worth.
func (r *report) method() string {
	switch {
	case r.hasClaims():
		return r.words.judgedMethod
	case len(r.res.Checks) > 0:
		return r.words.comparedMethod
	}
	return ""
}

// A tally counts checks by status.
type tally struct {
	kind                       shirabe.CheckKind
	found, notFound, unchecked int
}

func (t *tally) add(status shirabe.CheckStatus) {
	switch status {
	case shirabe.Found:
		t.found++
	case shirabe.NotFound:
		t.notFound++
	default:
		t.unchecked++
	}
}

func (t tally) total() int { return t.found + t.notFound + t.unchecked }

// tone is never good, since a tally cannot tell that a claim is right.
func (t tally) tone() tone {
	switch {
	case t.notFound > 0:
		return toneBad
	case t.unchecked > 0:
		return toneUnsure
	}
	return tonePlain
}

// tallies returns the counts for each kind of check that compares words, and the
// sum of all checks. Where claims were judged, it is they that are counted, and
// there are no kinds.
func (r *report) tallies() (kinds []tally, all tally) {
	for _, c := range r.checks {
		all.add(c.Status)
	}
	if r.hasClaims() {
		return nil, all
	}
	for _, kind := range []shirabe.CheckKind{shirabe.CheckCitation, shirabe.CheckQuote, shirabe.CheckFigure, shirabe.CheckLink} {
		t := tally{kind: kind}
		for _, c := range r.checks {
			if c.Kind == kind {
				t.add(c.Status)
			}
		}
		if t.total() > 0 {
			kinds = append(kinds, t)
		}
	}
	return kinds, all
}

// opinions is for a run that was stored before claims had verdicts. It returns a
// line on what the judge said, which is empty if there was no judge, and the
// sentences that it doubted.
func (r *report) opinions() (summary string, doubted []entry) {
	if r.hasClaims() {
		return "", nil
	}
	var judged, supported int
	for _, c := range r.checks {
		if c.Opinion == "" {
			continue
		}
		judged++
		if c.Opinion == check.Supports {
			supported++
		} else {
			doubted = append(doubted, entry{oneLine(r.textIn(spanOf(c)), maxExcerpt), r.words.opinions[c.Opinion]})
		}
	}
	wasAsked := slices.ContainsFunc(r.res.SubRuns, func(sub *shirabe.Result) bool { return sub.Agent == check.JudgeName })
	switch {
	case judged > 0:
		return fmt.Sprintf(r.words.judged, judged, supported), r.shorten(slices.Compact(doubted))
	case wasAsked && len(r.sources) > 0 && r.res.Status == shirabe.StatusDone && len(r.res.Earlier()) == 0:
		return r.words.notJudged, nil
	}
	return "", nil
}
