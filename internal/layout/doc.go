// Package layout finds the paragraphs, headings and tables of a page, and their
// order, from nothing but the boxes of its glyphs and its lines.
package layout
