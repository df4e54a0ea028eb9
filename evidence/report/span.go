package report

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
)

// A span is the bytes from start to end of some text.
type span struct{ start, end int }

func spanOf(c shirabe.Check) span { return span{c.Start, c.End} }

// within moves the ends of a stored span into a text, and off the middle of a character.
func (s span) within(text string) span {
	fit := func(offset int) int {
		offset = max(0, min(offset, len(text)))
		for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
			offset--
		}
		return offset
	}
	return span{fit(min(s.start, s.end)), fit(s.end)}
}

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

func (s span) of(text string) string {
	s = s.within(text)
	return text[s.start:s.end]
}

// trimmed leaves out the white space at both ends.
func (s span) trimmed(text string) span {
	s = s.within(text)
	part := strings.TrimRightFunc(text[s.start:s.end], unicode.IsSpace)
	end := s.start + len(part)
	return span{end - len(strings.TrimLeftFunc(part, unicode.IsSpace)), end}
}

// disjoint returns spans in order, with those that touch joined and empty ones left out.
func disjoint(spans []span) (joined []span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.start, b.start) }) {
		last := len(joined) - 1
		switch {
		case s.start >= s.end:
		case last >= 0 && s.start <= joined[last].end:
			joined[last].end = max(joined[last].end, s.end)
		default:
			joined = append(joined, s)
		}
	}
	return joined
}

// markedText is text with some parts highlighted. The marks are in order and apart.
type markedText struct {
	text  string
	marks []span
}

func newMarkedText(text string, marks []span) markedText {
	fitted := make([]span, len(marks))
	for i, m := range marks {
		fitted[i] = m.within(text)
	}
	return markedText{text, disjoint(fitted)}
}

// runs yields the text in pieces, each with whether it is highlighted.
func (t markedText) runs() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		done := 0
		for _, m := range t.marks {
			if !yield(t.text[done:m.start], false) || !yield(m.of(t.text), true) {
				return
			}
			done = m.end
		}
		yield(t.text[done:], false)
	}
}

func (t markedText) part(s span) markedText {
	s = s.within(t.text)
	var marks []span
	for _, m := range t.marks {
		marks = append(marks, span{m.start - s.start, m.end - s.start})
	}
	return newMarkedText(s.of(t.text), marks)
}

// While text is rewritten, its marks are these two characters, which Unicode sets
// aside for such use.
const markStart, markEnd = "\ufdd0", "\ufdd1"

// readable puts the text on one line, without its markup.
func (t markedText) readable() markedText {
	unmark := strings.NewReplacer(markStart, "", markEnd, "")
	var tagged strings.Builder
	for text, isMarked := range t.runs() {
		text = unmark.Replace(text)
		if isMarked {
			text = markStart + text + markEnd
		}
		tagged.WriteString(text)
	}
	var out markedText
	for rest := strings.Join(strings.Fields(readable(tagged.String())), " "); rest != ""; {
		before, marked, _ := strings.Cut(rest, markStart)
		marked, rest, _ = strings.Cut(marked, markEnd)
		out.text += unmark.Replace(before)
		start := len(out.text)
		out.text += unmark.Replace(marked)
		out.marks = append(out.marks, span{start, len(out.text)})
	}
	return newMarkedText(out.text, out.marks)
}

// shortened cuts a very long sentence down to the words around its marks. With no
// mark to keep in sight, it cuts only what is longer than a passage.
func (t markedText) shortened() markedText {
	if len(t.marks) == 0 || utf8.RuneCountInString(t.text) <= maxSentence {
		if clipped := clip(t.text, maxPassage); clipped != t.text {
			return markedText{text: clipped}
		}
		return t
	}
	const reach = 200 // bytes on each side of a mark
	var windows []span
	for _, m := range t.marks {
		windows = append(windows, span{m.start - reach, m.end + reach}.within(t.text).toWords(t.text))
	}
	var out markedText
	windows = disjoint(windows)
	for _, window := range windows {
		if window.start > 0 {
			out.text += "…"
		}
		part := t.part(window)
		for _, m := range part.marks {
			out.marks = append(out.marks, span{len(out.text) + m.start, len(out.text) + m.end})
		}
		out.text += part.text
	}
	if windows[len(windows)-1].end < len(t.text) {
		out.text += "…"
	}
	return out
}

// toWords widens a span whose end is within a word or a figure.
func (s span) toWords(text string) span {
	isInWord := func(b byte) bool { return b > ' ' && b < utf8.RuneSelf }
	const longestWord = 30
	for limit := max(0, s.start-longestWord); s.start > limit && isInWord(text[s.start-1]); {
		s.start--
	}
	for limit := min(len(text), s.end+longestWord); s.end < limit && isInWord(text[s.end]); {
		s.end++
	}
	return s
}
