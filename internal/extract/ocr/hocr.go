package ocr

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// A line is one that Tesseract found. Its measures are in pixels.
type line struct {
	box   layout.Box
	words []word
	// The baseline starts offset below the box's bottom left corner, and falls by slope.
	slope, offset float64
	hasBaseline   bool
	// angle is how far it is turned anticlockwise, in degrees.
	angle float64
	// size is that of its type.
	size float64
	// paragraph is a number that the lines of one paragraph share.
	paragraph int
}

type word struct {
	box  layout.Box
	text string
	// confidence is from 0 to 100.
	confidence float64
}

// parseHOCR reads the XHTML in which Tesseract gives what it found.
func parseHOCR(hocr []byte) ([]line, error) {
	decoder := xml.NewDecoder(bytes.NewReader(hocr))
	decoder.Strict = false
	var lines []line
	var open *word
	paragraph := 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return nil, fmt.Errorf("OCR gave no usable result: %w", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			if open != nil {
				open.text += strings.TrimSpace(string(token))
			}
		case xml.StartElement:
			title := parseTitle(attribute(token, "title"))
			switch attribute(token, "class") {
			case "ocr_par":
				paragraph++
			case "ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat":
				lines = append(lines, line{
					box: title.box(), slope: title.number("baseline", 0), offset: title.number("baseline", 1),
					hasBaseline: title["baseline"] != nil, size: title.number("x_size", 0), angle: title.number("textangle", 0), paragraph: paragraph,
				})
				open = nil
			case "ocrx_word":
				if len(lines) > 0 {
					last := &lines[len(lines)-1]
					last.words = append(last.words, word{box: title.box(), confidence: title.number("x_wconf", 0)})
					open = &last.words[len(last.words)-1]
				}
			}
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// A title holds the properties of an element, written as "bbox 1 2 3 4; x_size 9".
type title map[string][]string

func parseTitle(text string) title {
	t := title{}
	for property := range strings.SplitSeq(text, ";") {
		if fields := strings.Fields(property); len(fields) > 0 {
			t[fields[0]] = fields[1:]
		}
	}
	return t
}

func (t title) number(name string, index int) float64 {
	if index >= len(t[name]) {
		return 0
	}
	n, _ := strconv.ParseFloat(t[name][index], 64)
	return n
}

func (t title) box() layout.Box {
	return layout.Box{Left: t.number("bbox", 0), Top: t.number("bbox", 1), Right: t.number("bbox", 2), Bottom: t.number("bbox", 3)}
}

// Confidences, from 0 to 100.
const (
	// noise is that below which a line is a picture or a stain taken for text.
	noise = 35
	// doubtful is that below which a figure is marked, and a page is given up.
	doubtful = 60
	// sure is that below which a line may be in another language.
	sure = 75
)

// doubtMark follows a figure that may be misread.
const doubtMark = "[?]"

// legible returns the lines that are text, with their doubtful figures marked. It
// returns none if the page as a whole cannot be made out.
func legible(lines []line) []line {
	const leastLetters = 8
	var all []word
	for i := range lines {
		l := &lines[i]
		for j := range l.words { // what is left of ruled lines
			l.words[j].text = strings.Trim(l.words[j].text, "|_")
		}
		l.words = slices.DeleteFunc(l.words, func(w word) bool { return w.text == "" })
		all = append(all, l.words...)
	}
	if confidence, letters := meanConfidence(all); confidence < doubtful || letters < leastLetters {
		return nil
	}
	lines = slices.DeleteFunc(lines, func(l line) bool {
		confidence, _ := meanConfidence(l.words)
		return len(l.words) == 0 || confidence < noise && !slices.ContainsFunc(l.words, word.isFigure)
	})
	for _, l := range lines {
		for i, w := range l.words {
			if w.confidence < doubtful && strings.ContainsFunc(w.text, unicode.IsDigit) {
				l.words[i].text += doubtMark
			}
		}
	}
	return lines
}

func (w word) isFigure() bool {
	digits := 0
	for _, c := range w.text {
		if unicode.IsDigit(c) {
			digits++
		}
	}
	return digits > 0 && 2*digits >= utf8.RuneCountInString(w.text)
}

// meanConfidence weighs words by their length, and returns their whole length too.
func meanConfidence(words []word) (mean float64, letters int) {
	for _, w := range words {
		length := utf8.RuneCountInString(w.text)
		mean += w.confidence * float64(length)
		letters += length
	}
	return mean / float64(max(letters, 1)), letters
}
