package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
)

// prose reads the paragraphs, tables and drawings of one part. Word, PowerPoint
// and Excel's shapes write them with much the same element names.
type prose struct {
	file *container
	// links are the relations of the part.
	links relations
	// pageArea is that of a page or a slide in square EMU, or zero on a sheet.
	pageArea float64
	// point is the size of one in the part's own unit, or zero if sizes are not judged.
	point int
	// background is the colour of the cell or shape that is being read. Where that is
	// empty, Word's text stands on pageColour.
	background colour.Range
	pageColour func() colour.Range

	// styles and lists are nil outside Word.
	styles wordStyles
	lists  map[string]*wordList
	// title is the first paragraph in Word's title style.
	title string
	// notes holds the number of each footnote, endnote and comment, by kind and id.
	notes map[string]map[string]int
	// fields are those of Word that are open, the innermost last. One can span paragraphs.
	fields []field
	// unfilled is true within a form control that still shows its prompt.
	unfilled bool

	// counts holds how many of PowerPoint's automatic numbers each level has had.
	counts [listLevels]int
	// frame is what is known of the drawing that is being read.
	frame frame
}

func (f *container) newProse(part string) *prose {
	return &prose{file: f, links: f.relations(part)}
}

// block consumes e if it is a paragraph, a table or a drawing, and returns its pieces.
func (p *prose) block(x *xmlReader, e element) []piece {
	switch e.Name.Local {
	case "p":
		return p.paragraph(x)
	case "tbl":
		return p.table(x)
	case "sdt":
		return p.blockControl(x)
	case "altChunk":
		imported := p.file.embeddedFile("an imported part", p.links[e.relationID()].target)
		if imported.file != nil {
			imported.text = ""
		}
		return []piece{imported}
	case "Fallback", "moveFrom": // a second copy, for old readers or of moved text
		x.skip()
		return nil
	}
	return p.drawing(x, e)
}

// blocks consumes the element last opened and returns the pieces in it.
func (p *prose) blocks(x *xmlReader) []piece {
	var pieces []piece
	for e := range x.inside() {
		pieces = append(pieces, p.block(x, e)...)
	}
	return pieces
}

// A paragraph is one that is being read.
type paragraph struct {
	format paragraphFormat
	runs   []document.Run
	// floats are the text boxes, pictures and the like that are anchored in it.
	floats []piece
}

func (para *paragraph) add(text string, style document.Style) {
	para.runs = append(para.runs, document.Run{Text: text, Style: style})
}

// paragraph consumes a paragraph, and returns it with whatever is anchored in it.
func (p *prose) paragraph(x *xmlReader) []piece {
	var para paragraph
	p.readRuns(x, &para, runFormat{})
	p.file.spend(cellCost)
	text := document.Join(para.runs)
	if !hasText(text) {
		return para.floats
	}
	p.file.spend(recordCost)
	if p.unfilled {
		text = unfilledMark(text)
	}
	pieces := []piece{p.labelled(para.format, text)}
	if strings.ContainsRune(text, symbol.Unknown) {
		pieces = append(pieces, unreadPiece(unknownSymbols))
	}
	return append(pieces, para.floats...)
}

// labelled returns a paragraph as the kind of block that it is, with its number or bullet.
func (p *prose) labelled(format paragraphFormat, text string) piece {
	style := p.styles[format.styleID]
	if style.isTitle && p.title == "" {
		p.title = text
	}
	if format.list == "" && style.list != "" {
		format.list, format.level = style.list, style.level
	}
	label := p.slideLabel(format)
	if list := p.lists[format.list]; list != nil {
		label = list.next(format.level)
	}
	p.file.spend(len(label))
	switch level := cmp.Or(format.heading, style.heading); {
	case level > 0:
		return piece{block: document.Block{Kind: document.KindHeading, Level: min(level, listLevels)}, text: label + text}
	case style.isCaption:
		return textPiece(document.KindCaption, label+text)
	case label != "":
		return textPiece(document.KindItem, strings.Repeat("  ", format.level)+label+text)
	}
	return textPiece(document.KindParagraph, text)
}

// readRuns consumes the element last opened, and adds its text to para in the given format.
func (p *prose) readRuns(x *xmlReader, para *paragraph, format runFormat) {
	for e := range x.inside() {
		p.file.spend(1)
		switch e.Name.Local {
		case "pPr":
			para.format = readParagraphFormat(x, e)
		case "r", "fld":
			p.readRuns(x, para, p.styles[para.format.styleID].run)
		case "rPr":
			stated := readRunFormat(x, e)
			format = stated.over(p.styles[stated.styleID].run.over(format))
		case "t":
			p.file.spend(cellCost)
			run := format.run(x.text())
			if p.hides(format, para.format) {
				run.Style |= document.Hidden
			}
			para.runs = append(para.runs, run)
		case "sym", "symEx":
			para.add(symbolOf(e), format.on)
		case "tab", "ptab":
			p.file.spend(cellCost)
			para.add("\t", 0)
		case "br", "cr":
			p.file.spend(cellCost)
			para.add("\n", 0)
		case "noBreakHyphen":
			para.add("-", format.on)
		case "footnoteReference", "endnoteReference", "commentReference":
			para.add(p.noteMark(e), 0)
		case "hyperlink":
			p.readLink(x, e, para)
		case "oMath":
			para.add(readEquation(x), format.on)
		case "fldChar", "instrText", "fldSimple":
			p.readField(x, e, para, format)
		case "sdt":
			p.readInlineControl(x, para)
		case "rt", "del", "moveFrom", "Fallback", "endParaRPr": // ruby readings, tracked deletions, second copies
			x.skip()
		default:
			para.floats = append(para.floats, p.drawing(x, e)...)
		}
	}
}

// hides reports whether a run of a paragraph is too small to read, or has the
// colour of what is behind it.
func (p *prose) hides(run runFormat, para paragraphFormat) bool {
	background := para.shading.Over(p.styles[para.styleID].shading).Over(p.background)
	// The page is white or unknown, so it is looked into only for text that white would hide.
	if background.IsEmpty() && p.pageColour != nil && run.isUnseenOn(colour.White) {
		background = p.pageColour()
	}
	return run.isTiny(p.point) || run.isUnseenOn(background)
}

// readApart consumes the element last opened, and returns its text without adding it to para.
func (p *prose) readApart(x *xmlReader, para *paragraph) []document.Run {
	before := para.runs
	para.runs = nil
	p.readRuns(x, para, runFormat{})
	inner := para.runs
	para.runs = before
	return inner
}

func (p *prose) readLink(x *xmlReader, e element, para *paragraph) {
	target := p.links[e.relationID()].target
	runs := p.readApart(x, para)
	label := document.Join(runs)
	isWeb := strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://")
	if !isWeb || !hasText(document.InForce(label)) {
		para.runs = append(para.runs, runs...)
		return
	}
	p.file.spend(len(target))
	para.add(document.Link(label, target), 0)
}

// symbolOf returns the character that Word gives by its font and code.
func symbolOf(e element) string {
	code, err := strconv.ParseUint(e.attr("char"), 16, 21)
	if err != nil || code < ' ' {
		return string(symbol.Unknown)
	}
	return runFormat{font: e.attr("font")}.run(string(rune(code))).Text
}

// noteMark returns the Markdown mark for a footnote, an endnote or a comment, or
// for a reference to one. Each kind is numbered as it is met, as Word shows it.
func (p *prose) noteMark(e element) string {
	kind := strings.TrimSuffix(e.Name.Local, "Reference")
	if p.notes == nil {
		p.notes = map[string]map[string]int{}
	}
	if p.notes[kind] == nil {
		p.notes[kind] = map[string]int{}
	}
	numbers, id := p.notes[kind], e.attr("id")
	if numbers[id] == 0 {
		p.file.spend(recordCost)
		numbers[id] = len(numbers) + 1
	}
	prefix := map[string]string{"endnote": "e", "comment": "c"}[kind]
	return "[^" + prefix + strconv.Itoa(numbers[id]) + "]"
}
