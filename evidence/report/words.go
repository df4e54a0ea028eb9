package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

// words is all that a report says in one language. Some fields are formats.
type words struct {
	lang, dateLayout string
	// Punctuation.
	space, comma, colon, period, quoted, warning string
	// The names of the report and its sections.
	report, checks, missing, unread, sources, calculations, opinion, steps string

	// The verdict.
	claims, allSupported, someFail, someUnchecked, otherDoubts plural
	onlyWords, nothingChecked, ofTotal, counted                string
	judgedMethod, comparedMethod, judged, notJudged            string

	// The draft that was repaired.
	caught, sentBack string

	// What comes before the answer.
	stoppedAt, unfinished, nothingFound, nothingCited string
	someRecognised, recognised                        string
	someUnread, someGone                              plural

	// What was not done, and what was.
	denied, notStarted, cutOff, noAnswer, failed string
	searched, pending, consulted, more           string
	noted, usage, seconds, estimate, unconfirmed string

	// The evidence.
	undated, page, pageList, citedIn, note, close, hint       string
	calculation, queryOf, input, fromPicture, pictureOfPage   string
	sourceHas, modelWrites, originalGone, supportedNote, open string

	kinds     map[shirabe.CheckKind]string
	statuses  map[shirabe.CheckStatus]string
	verdicts  map[shirabe.ClaimVerdict]string
	endings   map[shirabe.Status]string
	omissions map[omission]string
	// limits is keyed by [shirabe.Result.Reason], and opinions by [shirabe.Check.Opinion].
	limits, opinions map[string]string
}

func wordsFor(lang string) *words {
	if isJapanese(lang) {
		return japanese()
	}
	return english()
}

func (w *words) isEnglish() bool { return w.lang == "en" }

// A plural is a format for one thing, and another for any other number.
type plural struct{ one, other string }

func (p plural) form(n int) string {
	if n == 1 {
		return cmp.Or(p.one, p.other)
	}
	return p.other
}

func (p plural) of(n int) string { return fmt.Sprintf(p.form(n), n) }

// sentences joins those that are not empty.
func (w *words) sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), w.space)
}

// reason says why a check is not simply found. It may be empty.
func (w *words) reason(c shirabe.Check) string {
	if c.Status == shirabe.Found {
		return ""
	}
	return oneLine(check.Explain(c, w.lang), maxSentence)
}

func (w *words) limit(reason string) string { return cmp.Or(w.limits[reason], w.limits[""]) }

// ending says how a run stopped. The reason is in English, so only English has it.
func (w *words) ending(status shirabe.Status, reason string) string {
	ending := cmp.Or(w.endings[status], w.endings[shirabe.StatusInterrupted])
	if reason != "" && w.isEnglish() {
		ending += w.colon + oneLine(reason, maxLabel)
	}
	return ending
}

func (w *words) count(t tally) string {
	parts := []string{fmt.Sprintf(w.ofTotal, t.found, t.total())}
	if t.notFound > 0 {
		parts = append(parts, fmt.Sprintf(w.counted, t.notFound, strings.ToLower(w.statuses[shirabe.NotFound])))
	}
	if t.unchecked > 0 {
		parts = append(parts, fmt.Sprintf(w.counted, t.unchecked, strings.ToLower(w.statuses[shirabe.Unchecked])))
	}
	return strings.Join(parts, w.comma)
}

func (w *words) pages(pages ...int) string {
	if len(pages) == 1 {
		return fmt.Sprintf(w.page, joinInts(pages))
	}
	return fmt.Sprintf(w.pageList, joinInts(pages))
}

func joinInts(numbers []int) string {
	var parts []string
	for _, n := range numbers {
		parts = append(parts, strconv.Itoa(n))
	}
	return strings.Join(parts, ", ")
}
