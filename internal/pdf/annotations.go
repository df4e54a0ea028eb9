package pdf

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// The values of FPDFAnnot_GetSubtype that are treated apart. Any other is a comment.
const (
	linkAnnotation       = 2
	freeTextAnnotation   = 3
	strikeOutAnnotation  = 12
	stampAnnotation      = 13
	caretAnnotation      = 14
	popupAnnotation      = 16
	attachmentAnnotation = 17
	widgetAnnotation     = 20
)

// readAnnotations adds what was filled in or written on the page to drawing.
func (p *page) readAnnotations(drawing *layout.Drawing) error {
	const hiddenFlag, noViewFlag = 1 << 1, 1 << 5
	length := len(drawing.Glyphs)
	for i := range p.count(countAnnotations, p.handle) {
		annotation := p.call(getAnnotation, p.handle, uint32(i))
		kind := p.call(getAnnotationType, annotation)
		isShown := p.call(getAnnotationFlags, annotation)&(hiddenFlag|noViewFlag) == 0
		if annotation != 0 && isShown && kind != linkAnnotation && kind != popupAnnotation {
			length += p.readAnnotation(annotation, kind, drawing)
		}
		p.call(closeAnnotation, annotation)
		if length > maxGlyphs {
			return errTooManyGlyphs
		}
	}
	return nil
}

// readAnnotation returns the length of the annotation's text.
func (p *page) readAnnotation(annotation pointer, kind uint32, drawing *layout.Drawing) int {
	p.call(getAnnotationRect, annotation, p.out)
	box := p.outBox(p.toDisplay)
	if kind == strikeOutAnnotation {
		drawing.Struck = append(drawing.Struck, p.markedAreas(annotation, box)...)
	}
	var text string
	switch kind {
	case widgetAnnotation:
		text = p.fieldValue(annotation)
	case freeTextAnnotation: // a form without fields is filled in with these
		text = p.textOfKey(getAnnotationString, annotation, "Contents")
	default:
		note := layout.Note{Box: box, Text: p.remark(annotation, kind)}
		if note.Text != "" {
			drawing.Notes = append(drawing.Notes, note)
		}
		return len(note.Text)
	}
	if len(text) <= maxGlyphs {
		drawing.Glyphs = append(drawing.Glyphs, typeset(text, box)...)
	}
	return len(text)
}

// remark returns what an annotation says, with its kind and its author, or nothing if it has no text.
func (p *page) remark(annotation pointer, kind uint32) string {
	entry := func(key string) string {
		return strings.Join(strings.Fields(p.textOfKey(getAnnotationString, annotation, key)), " ")
	}
	label, text := "Comment", entry("Contents")
	switch kind {
	case caretAnnotation:
		label = "Insertion"
	case stampAnnotation:
		label, text = "Stamp", cmp.Or(text, entry("Name"))
	case attachmentAnnotation:
		label, text = "Attached file, not read", cmp.Or(text, "no description")
	}
	if text == "" {
		return ""
	}
	if author := entry("T"); author != "" {
		label += " by " + author
	}
	return "[" + label + ": " + text + "]"
}

// markedAreas returns the part of each line that an annotation marks.
func (p *page) markedAreas(annotation pointer, whole layout.Box) []layout.Box {
	var areas []layout.Box
	for i := range p.count(countQuads, annotation) {
		p.call(getQuad, annotation, uint32(i), p.out)
		first := p.outBox(p.toDisplay)
		second := p.toDisplay.box(p.outFloat(4), p.outFloat(5), p.outFloat(6), p.outFloat(7))
		areas = append(areas, first.Union(second))
	}
	if areas == nil {
		return []layout.Box{whole}
	}
	return areas
}

// fieldValue returns what a form field shows.
func (p *page) fieldValue(widget pointer) string {
	const checkBox, radioButton, comboBox, listBox, textField = 2, 3, 4, 5, 6
	const passwordFlag = 1 << 13
	form := p.documentForm()
	switch p.integer(getFieldType, form, widget) {
	case checkBox, radioButton:
		state := p.textOfKey(getAnnotationString, widget, "AS")
		if state != "" && state != "Off" || state == "" && p.call(isChecked, form, widget) != 0 {
			return "☑"
		}
		return "☐"
	case comboBox, listBox:
		var chosen []string
		for i := range uint32(p.count(countOptions, form, widget)) {
			if p.call(isOptionSelected, form, widget, i) != 0 {
				chosen = append(chosen, p.text(getOptionLabel, form, widget, i))
			}
		}
		if chosen != nil {
			return strings.Join(chosen, ", ")
		}
		return p.text(getFieldValue, form, widget)
	case textField:
		if p.count(getFieldFlags, form, widget)&passwordFlag == 0 {
			return p.text(getFieldValue, form, widget)
		}
	case -1: // The form does not list the field, but viewers show it all the same.
		return p.textOfKey(getAnnotationString, widget, "V")
	}
	return ""
}

// typeset sets text in a box, so that it is read with the labels around it.
func typeset(text string, box layout.Box) []layout.Glyph {
	const usualSize, smallestSize, advance, leading = 10.0, 0.1, 0.45, 1.2
	words := strings.Fields(text)
	length := float64(utf8.RuneCountInString(text))
	size := max(min(usualSize, box.Height()), smallestSize)
	fits := func() bool {
		lines := max(float64(int(box.Height()/(leading*size))), 1)
		return length*advance*size <= lines*box.Width()
	}
	for size > smallestSize && !fits() {
		size *= 0.9
	}

	var glyphs []layout.Glyph
	x, y := box.Left, box.Top
	if box.Height() < 3*size {
		y += (box.Height() - size) / 2
	}
	for _, word := range words {
		if x > box.Left && x+float64(utf8.RuneCountInString(word))*advance*size > box.Right+size {
			x, y = box.Left, y+leading*size
		}
		for i, c := range word {
			place := layout.Box{Left: x, Top: y, Right: x + advance*size, Bottom: y + size}
			glyphs = append(glyphs, layout.Glyph{Box: place, Rune: c, Spaced: i == 0})
			x = place.Right
		}
		x += advance * size
	}
	return glyphs
}
