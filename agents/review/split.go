package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// partBytes is about 15,000 tokens: small enough that each line gets read.
	partBytes = 60_000
	// lineCost and fileCost are what numbering a line and naming a file add.
	lineCost, fileCost = 7, 100
	// overviewFiles caps the list of the change's files that every part is given.
	overviewFiles = 200
)

// split deals the files into parts, in order, so that neighbours stay together.
// Only a file that fills more than a part is cut. A stored run is matched to its
// parts by position, so the result must depend on the change alone.
func (c *Change) split() (parts [][]File) {
	room := 0
	for _, f := range c.Files {
		for _, piece := range f.pieces() {
			size := piece.size()
			if size > room {
				parts, room = append(parts, nil), partBytes
			}
			parts[len(parts)-1], room = append(parts[len(parts)-1], piece), room-size
		}
	}
	return parts
}

func (f File) size() int {
	size := fileCost
	for _, h := range f.Hunks {
		size += len(h.Text) + lineCost*strings.Count(h.Text, "\n")
	}
	return size
}

func (f File) pieces() (pieces []File) {
	piece, room := f, partBytes-fileCost
	piece.Hunks = nil
	for _, h := range f.Hunks {
		rest, taken := h, 0
		for l := range h.lines() {
			length := len(l.text) + len("+\n")
			if length+lineCost > room && (taken > 0 || len(piece.Hunks) > 0) {
				if taken > 0 {
					piece.Hunks = append(piece.Hunks, Hunk{rest.Line, rest.Text[:taken]})
				}
				pieces = append(pieces, piece)
				piece.Hunks, room, rest, taken = nil, partBytes-fileCost, Hunk{l.number, rest.Text[taken:]}, 0
			}
			room, taken = room-length-lineCost, min(taken+length, len(rest.Text))
		}
		piece.Hunks = append(piece.Hunks, rest)
	}
	return append(pieces, piece)
}

// show writes files with their line numbers, so that Claude need not count. No
// line of code starts a line, so none can pass for a tag.
func show(files []File) string {
	var b strings.Builder
	for _, f := range files {
		fmt.Fprintf(&b, "<file path=%q status=%q", f.Path, f.Status)
		if f.OldPath != "" {
			fmt.Fprintf(&b, " from=%q", f.OldPath)
		}
		if f.Masked > 0 {
			fmt.Fprintf(&b, ` masked_secrets="%d"`, f.Masked)
		}
		if f.Abridged {
			b.WriteString(` abridged="true"`)
		}
		b.WriteString(">\n")
		for i, h := range f.Hunks {
			if i > 0 {
				b.WriteString("...\n")
			}
			for l := range h.lines() {
				if l.mark == '-' {
					fmt.Fprintf(&b, "     - %s\n", l.text)
				} else {
					fmt.Fprintf(&b, "%4d %c %s\n", l.number, l.mark, l.text)
				}
			}
		}
		b.WriteString("</file>\n")
	}
	return b.String()
}

// overview names the files that a part may not show. It goes in the task and not
// the system prompt, since the author of the change chose the names.
func (c *Change) overview(split bool) string {
	var names []string
	if split {
		for _, f := range c.Files {
			names = append(names, fmt.Sprintf("%q %s", f.Path, f.Status))
		}
	}
	for _, s := range c.Skipped {
		if s.Reason == "deleted" {
			names = append(names, fmt.Sprintf("%q deleted", s.Path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Earlier.Unchanged)) {
		names = append(names, fmt.Sprintf("%q reviewed earlier", path))
	}
	if len(names) == 0 {
		return ""
	}
	if more := len(names) - overviewFiles; more > 0 {
		names = append(names[:overviewFiles], fmt.Sprintf("and %d more", more))
	}
	return "<all_files>\n" + strings.Join(names, "\n") + "\n</all_files>\n"
}
