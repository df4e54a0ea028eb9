package pdf

import (
	"unicode"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// slantedText collects watermarks and tilted labels, which belong to no line.
type slantedText struct {
	pieces [][]rune
	boxes  []layout.Box
	last   layout.Box
}

func (s *slantedText) add(c rune, isMapped, spaced bool, box layout.Box, size float64) {
	if !isMapped {
		c = unicode.ReplacementChar
	}
	if len(s.pieces) == 0 || s.last.Grown(size).Intersect(box).Area() == 0 {
		s.pieces = append(s.pieces, nil)
		s.boxes = append(s.boxes, box)
	}
	i := len(s.pieces) - 1
	if spaced && len(s.pieces[i]) > 0 {
		s.pieces[i] = append(s.pieces[i], ' ')
	}
	s.pieces[i] = append(s.pieces[i], c)
	s.boxes[i] = s.boxes[i].Union(box)
	s.last = box
}

func (s *slantedText) notes() []layout.Note {
	notes := make([]layout.Note, len(s.pieces))
	for i, piece := range s.pieces {
		notes[i] = layout.Note{Box: s.boxes[i], Text: string(piece)}
	}
	return notes
}

// withHiddenNotes adds to the notes that are shown the rest of all, marked as hidden.
func withHiddenNotes(shown, all []layout.Note) []layout.Note {
	isShown := map[layout.Note]bool{}
	for _, note := range shown {
		isShown[note] = true
	}
	for _, note := range all {
		if !isShown[note] {
			note.Hidden = true
			shown = append(shown, note)
		}
	}
	return shown
}
