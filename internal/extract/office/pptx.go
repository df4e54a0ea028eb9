package office

import (
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readPPTX writes a page for each slide, in the order of the show, which need not
// be that of the slides' file names. It returns the title of the first.
func (f *container) readPPTX(b *document.Builder, main string) (title string) {
	parts := f.relations(main)
	var slides []string
	var area float64
	for x, e := range f.elements(main) {
		switch e.Name.Local {
		case "extLst": // sections list the slides again
			x.skip()
		case "sldId":
			f.spend(cellCost)
			slides = append(slides, parts[e.relationID()].target)
		case "sldSz":
			area = float64(e.number("cx")) * float64(e.number("cy"))
		}
	}
	layouts := map[string]backdrop{}
	for i := 0; i < len(slides) && f.err == nil; i++ {
		s := f.readSlide(slides[i], area, f.slideBackdrop(slides[i], layouts))
		if i == 0 {
			title = s.title
		}
		b.NewPage()
		f.writeSlide(b, s, i+1)
	}
	return title
}

// shapes are those of a slide, of its notes or of a sheet.
type shapes struct {
	*prose
	title  string
	hidden bool
	pieces []piece
	// backdrop is what a slide paints behind its text.
	backdrop backdrop
	// controlLabels has a key for the id of each shape that is the label of a
	// sheet's control. Their text goes there, and not in pieces.
	controlLabels map[string]string
}

func (f *container) readSlide(part string, area float64, painted backdrop) shapes {
	f.theme = painted.theme
	s := shapes{prose: f.newProse(part), backdrop: painted}
	s.pageArea, s.point = area, slidePoint
	s.readPart(part)
	return s
}

func (f *container) readShapes(part string) shapes {
	s := shapes{prose: f.newProse(part)}
	s.readPart(part)
	return s
}

func (s *shapes) readPart(part string) {
	for x, e := range s.file.elements(part) {
		if e.Name.Local == "sld" {
			s.hidden = e.attr("show") != "" && !e.flag("show")
		}
		s.pieces = append(s.pieces, s.read(x, e)...)
	}
}

// read consumes e if it is a shape, a group of them or a drawing.
func (s *shapes) read(x *xmlReader, e element) []piece {
	switch e.Name.Local {
	case "sp", "grpSp", "graphicFrame":
		return s.readShape(x)
	}
	return s.block(x, e)
}

func (s *shapes) readShape(x *xmlReader) []piece {
	var id, placeholder string
	var pieces []piece
	var hidden bool
	s.counts, s.frame = [listLevels]int{}, frame{}
	for e := range x.inside() {
		switch {
		case e.Name.Local == "cNvPr" && id == "":
			id, hidden = e.attr("id"), e.flag("hidden")
			s.background = s.backdrop.behind(id)
		case e.Name.Local == "ph":
			placeholder = e.attr("type")
		default:
			pieces = append(pieces, s.read(x, e)...)
		}
	}
	_, isControl := s.controlLabels[id]
	switch {
	case isControl:
		s.controlLabels[id], _ = flatten(pieces)
		return nil
	case placeholder == "sldNum":
		return nil
	case hidden:
		return hide(pieces)
	case s.title == "" && (placeholder == "title" || placeholder == "ctrTitle"):
		s.title, pieces = flatten(pieces)
	case placeholder == "ftr" || placeholder == "hdr" || placeholder == "dt":
		text, _ := flatten(pieces)
		return []piece{textPiece(document.KindMargin, text)}
	}
	return pieces
}

// hide marks the pieces of a hidden shape.
func hide(pieces []piece) []piece {
	for i := range pieces {
		p := &pieces[i]
		switch {
		case p.block.Hidden:
		case p.isText():
			p.text = document.Join([]document.Run{{Text: p.text, Style: document.Hidden}})
		case p.grid != nil:
			p.grid.Caption = strings.TrimSpace("[Hidden table] " + p.grid.Caption)
		}
		p.block.Hidden = true
	}
	return pieces
}

// findScans picks the pictures of a slide that shows little else. A picture behind
// or beside text or a table of the slide's own is only a picture.
func findScans(pieces []piece) {
	const ownText, leastTogether, leastEach = 100, 0.3, 0.1
	text, _ := flatten(pieces)
	hasOwn := len(text) > ownText
	var covered float64
	for _, p := range pieces {
		covered += p.share
		hasOwn = hasOwn || p.grid != nil
	}
	for i, p := range pieces {
		pieces[i].mayBeScan = !hasOwn && covered > leastTogether && p.share > leastEach
	}
}

func (f *container) writeSlide(b *document.Builder, s shapes, number int) {
	findScans(s.pieces)
	title := s.title
	if s.hidden {
		title = strings.TrimSpace(title + " [hidden slide]")
	}
	if title == "" && len(s.pieces) > 0 { // or it would stand under the title of the slide before
		s.pieces[0].block.Level = 1
	}
	b.Add(document.Block{Kind: document.KindHeading, Level: 1, Hidden: s.hidden}, title)
	f.write(b, s.pieces, s.hidden)

	if part := s.links.ofType("notesSlide"); part != "" {
		notes, _ := flatten(tablesAsText(f.readShapes(part).pieces))
		if notes != "" {
			b.Add(document.Block{Kind: document.KindNote, Hidden: s.hidden}, "Speaker notes: "+notes)
		}
	}
	for _, part := range s.links.allOfType("comments") {
		if !f.isSound(func() { f.write(b, f.slideComments(part), s.hidden) }) {
			b.AddUnread("the damaged comments on slide " + strconv.Itoa(number) + " were not read")
		}
	}
}

// slideComments reads comments in the old form, which is plain text, and in the new.
func (f *container) slideComments(part string) []piece {
	var pieces []piece
	p := prose{file: f}
	for x, e := range f.elements(part) {
		var text string
		switch e.Name.Local {
		case "text":
			text = x.text()
		case "txBody":
			text, _ = flatten(p.blocks(x))
		}
		if hasText(text) {
			pieces = append(pieces, textPiece(document.KindNote, comment("", "", text)))
		}
	}
	return pieces
}

// slideLabel returns the number or bullet that a paragraph of a shape states.
func (p *prose) slideLabel(format paragraphFormat) string {
	clear(p.counts[format.level+1:])
	if format.numbering == "" {
		p.counts[format.level] = 0
		if format.bullet == "" {
			return ""
		}
		return bullet(format.bullet)
	}
	n := format.start + p.counts[format.level]
	p.counts[format.level]++
	number := strconv.Itoa(n)
	for prefix, wordFormat := range map[string]string{
		"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman", "circleNum": "decimalEnclosedCircle",
	} {
		if strings.HasPrefix(format.numbering, prefix) {
			number = listNumber(n, wordFormat)
		}
	}
	switch {
	case strings.HasSuffix(format.numbering, "ParenBoth"):
		return "(" + number + ") "
	case strings.HasSuffix(format.numbering, "ParenR"):
		return number + ") "
	case strings.HasSuffix(format.numbering, "Period"):
		return number + ". "
	}
	return number + " "
}
