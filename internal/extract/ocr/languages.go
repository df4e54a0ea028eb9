package ocr

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// Given several languages at once, Tesseract often reads Japanese as English
// letters. So it is given one at a time, and each line is taken from the reading
// that is surest of it.

// The names of Tesseract's data.
const (
	English          = "eng"
	Japanese         = "jpn"
	JapaneseVertical = "jpn_vert"
)

// isWanted reports whether a reading in language could improve on lines.
func isWanted(language string, lines []line) bool {
	const leastLetters = 2
	if language == English || language == Japanese && len(lines) == 0 {
		return true
	}
	return slices.ContainsFunc(lines, func(l line) bool {
		confidence, letters := meanConfidence(l.words)
		return confidence < sure && letters >= leastLetters && (language == Japanese || l.isTall())
	})
}

func (l line) isTall() bool { return l.box.Height() > 1.5*l.box.Width() }

func (l line) hasJapanese() bool {
	return slices.ContainsFunc(l.words, func(w word) bool { return strings.ContainsFunc(w.text, isWide) })
}

// worth grows with a line's confidence and its length, so that a scrap that is
// read well does not displace a whole line.
func (l line) worth() float64 {
	confidence, _ := meanConfidence(l.words)
	return confidence * max(l.box.Width(), l.box.Height())
}

func overlap(a, b layout.Box) bool { return 2*a.Intersect(b).Area() > min(a.Area(), b.Area()) }

// mergeJapanese returns lines with those of a Japanese reading in place of the ones
// that it does better. Latin letters and digits are left to the reading before.
func mergeJapanese(lines, japanese []line) []line {
	if len(lines) == 0 {
		return japanese
	}
	for _, candidate := range japanese {
		isRival := func(l line) bool { return overlap(l.box, candidate.box) }
		var rivalWorth float64
		var rivalWords []word
		for _, l := range lines {
			if isRival(l) {
				rivalWorth += l.worth()
				rivalWords = append(rivalWords, l.words...)
			}
		}
		if candidate.worth() <= rivalWorth || rivalWords != nil && !candidate.hasJapanese() {
			continue
		}
		candidate.takeFigures(rivalWords)
		at := slices.IndexFunc(lines, isRival)
		lines = slices.DeleteFunc(lines, isRival)
		if at < 0 {
			at = len(lines)
		}
		lines = slices.Insert(lines, at, candidate)
	}
	return lines
}

// takeFigures has a line write its figures as another reading does that is surer of
// them and has the same digits. The Japanese data often takes a comma for a point,
// so a figure that could be such a one is in doubt unless the other confirms it.
func (l line) takeFigures(others []word) {
	for i, w := range l.words {
		if likeThousands().MatchString(w.text) {
			w.confidence = min(w.confidence, doubtful-1)
			l.words[i] = w
		}
		at := slices.IndexFunc(others, func(other word) bool {
			return other.confidence > w.confidence && overlap(other.box, w.box) && withoutSeparators(other.text) == withoutSeparators(w.text)
		})
		if at >= 0 && strings.ContainsFunc(w.text, unicode.IsDigit) {
			l.words[i] = others[at]
		}
	}
}

var likeThousands = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[1-9]\d*\.\d{3}(\D|$)`) })

var withoutSeparators = strings.NewReplacer(",", "", ".", "").Replace
