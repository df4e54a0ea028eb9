// Package layout finds the paragraphs, headings and tables of a page, and their
// order, from nothing but the boxes of its glyphs and its lines.
//
// [Analyse] works on one page, turned so that its text runs rightward:
//
//  1. Glyphs become words, and words become lines of phrases (word.go, line.go).
//  2. Tables with a grid, or with sound tags, are taken out (ruled.go, tagged.go).
//  3. The rest is cut into columns at gutters of white (column.go).
//  4. In each column, lines whose phrases line up become a table (aligned.go),
//     and the others become paragraphs (paragraph.go).
//
// [Join] then settles what takes the whole document to know.
//
// A distance is a share of the font's size, unless it is said to be in points.
package layout
