package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
)

// Language returns "ja" or "en": the language of the task or, where that says
// nothing, of a locale such as "ja_JP.UTF-8".
func Language(task, locale string) string {
	var kana, han, latinWords int
	for _, r := range task {
		if unicode.In(r, unicode.Hiragana, unicode.Katakana) {
			kana++
		} else if unicode.Is(unicode.Han, r) {
			han++
		}
	}
	for word := range strings.FieldsSeq(task) {
		if !strings.Contains(word, "://") && strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) {
			latinWords++
		}
	}
	// An English question can name a Japanese thing, and a Japanese one is often
	// full of English terms.
	switch {
	case kana > 0 && kana+han >= 2*latinWords, han > 0 && latinWords <= 1:
		return "ja"
	case latinWords > 1 && (kana == 0 || latinWords > 3):
		return "en"
	case kana > 0 || isJapanese(locale):
		return "ja"
	}
	return "en"
}

func isJapanese(lang string) bool {
	code, _, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(lang)), "-")
	return code == "ja" || code == "japanese" || code == "日本語"
}

// words is all that a report says in one language. Some fields are formats.
type words struct {
	lang                                         string
	space, comma, colon, quoted, warning         string
	missing, sources, checks, opinion, steps     string
	stoppedAt, unfinished                        string
	nothingFound, nothingCited                   string
	denied, notStarted, cutOff, failed           string
	undated, page, pageList, notes, more         string
	searched, pending, consulted, skippedFiles   string
	meaning, ofTotal, counted, judged, notJudged string
	report, passage, close, hint, inSource       string
	noted, usage, estimate, unconfirmed          string

	kinds    map[shirabe.CheckKind]string
	statuses map[shirabe.CheckStatus]string
	// reasons is keyed by [shirabe.Check.Why], and limits by [shirabe.Result.Reason].
	reasons, limits, opinions map[string]string
}

func wordsFor(lang string) *words {
	if isJapanese(lang) {
		return japanese()
	}
	return english()
}

// finding says why a check is not simply found.
func (w *words) finding(c shirabe.Check) string {
	return cmp.Or(w.reasons[c.Why], w.statuses[c.Status])
}

func (w *words) limit(reason string) string { return cmp.Or(w.limits[reason], w.limits[""]) }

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
