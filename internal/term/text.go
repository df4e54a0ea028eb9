package term

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Style is a set of looks.
type Style uint16

// The looks that text can have.
const (
	Bold Style = 1 << iota
	Dim
	Italic
	Underline
	Strike
	Red
	Green
	Yellow
	Cyan
)

// Format describes the place where text will appear.
type Format struct {
	// Width is in columns. Zero means that nothing is wrapped or cut.
	Width int
	Color bool
}

// Paint returns s, made safe, in a style.
func (f Format) Paint(style Style, s string) string {
	s = Safe(s)
	if !f.Color || style == 0 || s == "" {
		return s
	}
	var codes []string
	for i, code := range [...]string{"1", "2", "3", "4", "9", "31", "32", "33", "36"} {
		if style&(1<<i) != 0 {
			codes = append(codes, code)
		}
	}
	return "\x1b[" + strings.Join(codes, ";") + "m" + s + "\x1b[0m"
}

// Wrap breaks text into lines that fit, each after indent.
func (f Format) Wrap(style Style, indent, text string) []string {
	var t styledText
	t.add(style, text)
	return hang(indent, indent, f.inside(Width(indent)).lines(&t))
}

// inside returns the format of what stands behind a margin. It never gets so
// narrow that deep nesting leaves a word to a line.
func (f Format) inside(margin int) Format {
	if f.Width > 0 {
		f.Width = max(f.Width-margin, min(f.Width, 16))
	}
	return f
}

func (f Format) lines(t *styledText) (lines []string) {
	for _, s := range t.wrap(f.Width, false) {
		lines = append(lines, t.paint(f, s))
	}
	return lines
}

// hang puts first before the first line, and rest before the others.
func hang(first, rest string, lines []string) []string {
	for i, line := range lines {
		lines[i] = first + line
		if line == "" {
			lines[i] = strings.TrimRight(first, " ")
		}
		first = rest
	}
	return lines
}

// Width counts the columns that s takes, two for a wide character.
func Width(s string) int { return uniseg.StringWidth(s) }

// Clip is [OneLine] cut to a width, with an ellipsis if anything was lost.
func Clip(s string, width int) string {
	const mostBytesInAColumn = 64
	whole := len(s) <= max(width, 0)*mostBytesInAColumn
	if !whole {
		s = s[:max(width, 0)*mostBytesInAColumn]
	}
	s = OneLine(s)
	if whole && Width(s) <= width {
		return s
	}
	return s[:fitting(s, width-1)] + "…"
}

// fitting returns how many bytes of s fit in a width, in whole characters.
func fitting(s string, width int) (n int) {
	for state := -1; n < len(s); {
		cluster, _, w, next := uniseg.FirstGraphemeClusterInString(s[n:], state)
		width -= w
		if width < 0 {
			break
		}
		n, state = n+len(cluster), next
	}
	return n
}

// styledText is safe text with a style for each byte.
type styledText struct {
	text   strings.Builder
	styles []Style
}

// span is a range of bytes in a styledText.
type span struct{ from, to int }

func (t *styledText) add(style Style, s string) {
	s = strings.ReplaceAll(Safe(s), "\t", "    ")
	t.text.WriteString(s)
	t.styles = append(t.styles, slices.Repeat([]Style{style}, len(s))...)
}

func (t *styledText) width(s span) int { return Width(t.text.String()[s.from:s.to]) }

func (t *styledText) paint(f Format, s span) string {
	var b strings.Builder
	for from, to := s.from, s.from; from < s.to; from = to {
		for to < s.to && t.styles[to] == t.styles[from] {
			to++
		}
		b.WriteString(f.Paint(t.styles[from], t.text.String()[from:to]))
	}
	return b.String()
}

// wrap breaks the text into lines. A word that is wider than a line is split
// only if strict, since a URL in one piece can still be clicked.
func (t *styledText) wrap(width int, strict bool) (lines []span) {
	text := t.text.String()
	from, used := 0, 0
	endLine := func(at int) {
		lines = append(lines, span{from, from + len(strings.TrimRight(text[from:at], " \n"))})
		from, used = at, 0
	}
	for at := 0; at < len(text); {
		word := firstWord(text[at:])
		ink := strings.TrimRight(word, " \n")
		if width > 0 && used > 0 && used+Width(ink) > width {
			endLine(at)
		}
		for strict {
			n := fitting(ink, width)
			if n == 0 || n == len(ink) {
				break
			}
			at, word, ink = at+n, word[n:], ink[n:]
			endLine(at)
		}
		at, used = at+len(word), used+Width(word)
		if at == len(text) || strings.HasSuffix(word, "\n") {
			endLine(at)
		}
	}
	return lines
}

// firstWord returns s up to the first place where a line may end. That follows
// Unicode's rules, which know Japanese, but never falls inside a run of ASCII.
func firstWord(s string) string {
	n := 0
	for state := -1; ; {
		var segment string
		segment, _, _, state = uniseg.FirstLineSegmentInString(s[n:], state)
		if i := strings.IndexByte(segment, '\n'); i >= 0 {
			return s[:n+i+1] // uniseg misses the break before a negative number
		}
		n += len(segment)
		if n == len(s) || s[n-1] <= ' ' || s[n-1] >= utf8.RuneSelf || s[n] >= utf8.RuneSelf {
			return s[:n]
		}
	}
}
