// Package language finds the message that sets the language of a conversation. A
// follow-up such as "FBI" or "New York Times" is written the same in any language, and
// must not change it.
package language

import (
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
)

// Lead returns the latest message of a run that shows its language or, if none does,
// the first.
func Lead(res *shirabe.Result) string {
	var messages []string
	for _, carried := range res.Carried {
		messages = append(messages, carried.Task)
	}
	for _, step := range res.Steps {
		if step.Kind == shirabe.StepMessage {
			messages = append(messages, step.Text)
		}
	}
	messages = append(messages, res.Task)
	for _, message := range slices.Backward(messages) {
		if isShownBy(message) {
			return message
		}
	}
	return messages[0]
}

// Note returns what to tell Claude with a follow-up that does not show its language, and
// whose script could mislead. For any other, or with no earlier result, it returns "".
func Note(earlier *shirabe.Result, followUp string) string {
	if earlier == nil || isShownBy(followUp) {
		return ""
	}
	lead := countWriting(Lead(earlier))
	if lead.isLatin() == countWriting(followUp).isLatin() {
		return ""
	}
	// Hiragana give Japanese away. Claude can tell the other languages.
	name := "the language of the earlier messages"
	if lead.hiragana > 0 && !lead.isLatin() {
		name = "Japanese, as before"
	}
	return "The user's latest message is too short to show its language. Unless it asks for another, answer in " + name + "."
}

// isShownBy reports whether a text is more than a name, a term, a code or a number.
func isShownBy(text string) bool {
	const longerThanAName = 12
	w := countWriting(text)
	endsAsSentence := strings.ContainsAny(text[len(strings.TrimRight(text, ".?! \n")):], ".?!")
	switch {
	case w.hiragana > 0, w.wide > longerThanAName, w.otherWords > 1:
		return true
	case w.wide > 0 && w.latinWords == 0:
		return strings.ContainsAny(text, "。？！")
	case endsAsSentence:
		return w.latinWords > 1 && w.lowerCaseWords > 0
	}
	return w.latinWords > 2 && w.lowerCaseWords > 1
}

// writing counts what a text is made of.
type writing struct {
	// hiragana spell the grammar of Japanese. wide counts the kanji and katakana, which
	// spell names too.
	hiragana, wide int
	// lowerCaseWords are those of latinWords that have only small letters.
	latinWords, lowerCaseWords int
	// otherWords are in scripts such as Hangul and Cyrillic.
	otherWords int
}

// isLatin reports whether most of a text is in Latin letters, or it has no letters.
func (w writing) isLatin() bool { return w.latinWords >= w.hiragana+w.wide+w.otherWords }

func countWriting(text string) (w writing) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "://") {
			continue
		}
		var hasLatin, hasOther bool
		for _, r := range word {
			switch {
			case unicode.Is(unicode.Hiragana, r):
				w.hiragana++
			case unicode.In(r, unicode.Han, unicode.Katakana):
				w.wide++
			case unicode.Is(unicode.Latin, r):
				hasLatin = true
			case unicode.IsLetter(r) && !unicode.Is(unicode.Common, r):
				hasOther = true
			}
		}
		switch {
		case hasOther:
			w.otherWords++
		case hasLatin && !strings.ContainsFunc(word, isCapitalOrDigit):
			w.latinWords++
			w.lowerCaseWords++
		case hasLatin:
			w.latinWords++
		}
	}
	return w
}

func isCapitalOrDigit(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) }
