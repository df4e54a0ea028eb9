package files

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// lineEnd returns the length of the first line of text, with its line feed. A
// line of over [excerptBytes] counts as several, so that all of it can be reached.
func lineEnd(text string) int {
	end := min(len(text), excerptBytes)
	if i := strings.IndexByte(text[:end], '\n'); i >= 0 {
		return i + 1
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

func countLines(text string) (n int) {
	for ; text != ""; n++ {
		text = text[lineEnd(text):]
	}
	return n
}

// A lineCounter gives the line of each offset in a text, as read_file counts them.
// The offsets must not go back.
type lineCounter struct {
	text string
	// end is that of the last line counted.
	end, lines int
}

func (c *lineCounter) at(offset int) int {
	for c.end <= offset && c.end < len(c.text) {
		c.end += lineEnd(c.text[c.end:])
		c.lines++
	}
	return c.lines
}

// lineLabel goes before a line. The letter keeps its number from being taken for
// a figure that the file states.
func lineLabel(number int) string { return "L" + strconv.Itoa(number) + ": " }

// numberLines labels the lines of text, counting from first.
func numberLines(text string, first int) string {
	var numbered strings.Builder
	for number := first; text != ""; number++ {
		end := lineEnd(text)
		numbered.WriteString(lineLabel(number))
		numbered.WriteString(text[:end])
		text = text[end:]
	}
	return numbered.String()
}
