package review

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// A comment on a line ends in a hidden marker with the fingerprint of its finding,
// from which a later review learns that it has been made.
const (
	findingMarker = "<!-- shirabe:finding "
	markerEnd     = " -->"

	printedLines = 8
)

// A fingerprint identifies a finding by its code, and not by its line or wording.
type fingerprint struct {
	// setting covers the lines around it, to tell copies of the same code apart.
	setting string
	// lines cover the lines that it quotes, longest first.
	lines []string
}

func hash(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// fingerprintOf takes the lines of the diff at and around the finding, if it has any.
func fingerprintOf(f Finding, at string, around []string) fingerprint {
	var lines []string
	for text := range strings.Lines(f.Code + "\n" + at) {
		text = squeeze(text)
		if text != "" {
			lines = append(lines, text)
		}
	}
	if len(lines) == 0 {
		lines = []string{f.Title}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return len(b) - len(a) })
	p := fingerprint{setting: hash(f.Path, lines[0], squeeze(strings.Join(around, "")))}
	for _, text := range lines[:min(len(lines), printedLines)] {
		p.lines = append(p.lines, hash(f.Path, text))
	}
	return p
}

func (p fingerprint) marker() string {
	return findingMarker + p.setting + " " + strings.Join(p.lines, " ") + markerEnd
}

// overlaps holds when two findings quote more or less of the same code.
func (p fingerprint) overlaps(q fingerprint) bool {
	return slices.Contains(p.lines, q.lines[0]) || slices.Contains(q.lines, p.lines[0])
}

// readMarker reads a line that [fingerprint.marker] wrote.
func readMarker(line string) (p fingerprint, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), findingMarker)
	hashes := strings.Fields(strings.TrimSuffix(rest, markerEnd))
	if !ok || len(hashes) < 2 {
		return p, false
	}
	return fingerprint{hashes[0], hashes[1:]}, true
}

// lastLine is the only line of a comment that a marker is read from. The others can
// hold quoted code, which may look like one.
func lastLine(body string) string {
	body = strings.TrimSpace(body)
	return body[strings.LastIndexByte(body, '\n')+1:]
}
