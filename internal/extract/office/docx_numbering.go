package office

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
)

const listLevels = 9

type wordList struct {
	levels [listLevels]listLevel
	counts *[listLevels]int // items so far; shared by lists that go on from one another
	resets [listLevels]bool // the level starts again at this list's first item
}

type listLevel struct {
	format, pattern string // such as "decimal" and "%1.%2."
	start           int
	font            *symbol.Font
}

// readWordLists returns the lists by id. Word does not store their numbers in the
// text, yet "Article 5" or 第5条 is what a reader will cite.
func (f *container) readWordLists(parts relations) map[string]*wordList {
	lists := map[string]*wordList{}
	templates := map[string]wordList{}
	for x, e := range f.optional(parts.ofType("numbering")) {
		switch e.Name.Local {
		case "abstractNum":
			templates[e.attr("abstractNumId")] = readWordList(x, nil)
		case "num":
			list := readWordList(x, templates)
			lists[e.attr("numId")] = &list
		}
	}
	return lists
}

func readWordList(x *xmlReader, templates map[string]wordList) wordList {
	const listBytes, maxPattern = 512, 100
	x.file.spend(listBytes)
	list := wordList{counts: new([listLevels]int)}
	level := 0
	for e := range x.inside() {
		switch value := e.attr("val"); e.Name.Local {
		case "abstractNumId":
			if template, ok := templates[value]; ok {
				list = template
			}
		case "lvl", "lvlOverride":
			level = min(max(e.number("ilvl"), 0), listLevels-1)
		case "start":
			list.levels[level].start = e.number("val")
		case "startOverride":
			list.levels[level].start, list.resets[level] = e.number("val"), true
		case "numFmt":
			list.levels[level].format = value
		case "rFonts":
			list.levels[level].font = symbol.Lookup(e.attr("ascii"))
		case "lvlText":
			if len(value) <= maxPattern {
				list.levels[level].pattern = value
			}
		}
	}
	return list
}

// next counts an item and returns its label.
func (l *wordList) next(level int) string {
	if l.resets[level] {
		l.counts[level], l.resets[level] = 0, false
	}
	l.counts[level]++
	clear(l.counts[level+1:])
	if l.levels[level].format == "bullet" {
		return bullet(l.levels[level].font.Decode(l.levels[level].pattern))
	}
	label := l.levels[level].pattern
	if label == "" {
		return ""
	}
	for i, outer := range l.levels[:level+1] {
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), listNumber(outer.start+max(l.counts[i], 1)-1, outer.format))
	}
	return label + " "
}

// bullet returns the label of an item that has mark before it. A tick, a cross or
// a box says something of the item, and so is kept.
func bullet(mark string) string {
	if strings.ContainsAny(mark, "☐☑☒✓✔✗✘") {
		return "- " + mark + " "
	}
	return "- "
}

// listNumber writes n in one of Word's number formats, or else in digits.
func listNumber(n int, format string) string {
	var symbols string
	switch format {
	case "none":
		return ""
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	case "decimalFullWidth":
		return width.Widen.String(strconv.Itoa(n))
	case "upperLetter", "upperRoman":
		return strings.ToUpper(listNumber(n, "lower"+strings.TrimPrefix(format, "upper")))
	case "lowerLetter":
		symbols = "abcdefghijklmnopqrstuvwxyz"
	case "decimalEnclosedCircle":
		symbols = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
	case "aiueo", "aiueoFullWidth":
		symbols = "アイウエオカキクケコサシスセソタチツテト"
	case "iroha", "irohaFullWidth":
		symbols = "イロハニホヘトチリヌルヲワカヨタレソツネ"
	case "lowerRoman":
		if n > 0 && n < 40 {
			return strings.Repeat("x", n/10) + strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[n%10]
		}
	case "japaneseCounting":
		if n > 0 && n < 100 {
			tens := strings.Split(",十,二十,三十,四十,五十,六十,七十,八十,九十", ",")
			return tens[n/10] + strings.Split(",一,二,三,四,五,六,七,八,九", ",")[n%10]
		}
	}
	if runes := []rune(symbols); n > 0 && n <= len(runes) {
		return string(runes[n-1])
	}
	return strconv.Itoa(n)
}
