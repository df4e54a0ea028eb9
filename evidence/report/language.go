package report

import (
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/language"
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

// LanguageOf is [Language] for the latest question of a run. One that says nothing
// of its language, such as "FBI", has that of the questions before it.
func LanguageOf(res *shirabe.Result, locale string) string {
	return Language(language.Lead(res), locale)
}

func isJapanese(lang string) bool {
	code, _, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(lang)), "-")
	return code == "ja" || code == "japanese" || code == "日本語"
}
