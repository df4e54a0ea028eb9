package review

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// A posted review carries hidden markers, each a line of its own, from which a
// later one learns what has been said.
const (
	findingMarker = "<!-- shirabe:finding "
	stateMarker   = "<!-- shirabe:state "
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

// history is what earlier reviews said.
type history struct {
	findings []fingerprint
	// state is the marker of the latest, which says what it left unreviewed.
	state string
}

func (h *history) read(body string) {
	for text := range strings.Lines(body) {
		text = strings.TrimSpace(text)
		if strings.HasPrefix(text, stateMarker) {
			h.state = text
		} else if rest, ok := strings.CutPrefix(text, findingMarker); ok {
			if hashes := strings.Fields(strings.TrimSuffix(rest, markerEnd)); len(hashes) > 1 {
				h.findings = append(h.findings, fingerprint{hashes[0], hashes[1:]})
			}
		}
	}
}

// unsaid drops the notes that repeat an earlier finding. Each of those accounts
// for one note, so the same mistake in a new place is still reported.
func (h history) unsaid(notes []note) []note {
	earlier := slices.Clone(h.findings)
	sameSetting := func(p, q fingerprint) bool { return p.setting == q.setting }
	for _, same := range []func(p, q fingerprint) bool{sameSetting, fingerprint.overlaps} {
		var left []note
		for _, n := range notes {
			if i := slices.IndexFunc(earlier, func(p fingerprint) bool { return same(p, n.print) }); i >= 0 {
				earlier = slices.Delete(earlier, i, i+1)
			} else {
				left = append(left, n)
			}
		}
		notes = left
	}
	return notes
}

func (r *Report) stateMarker() string {
	var paths []string
	for _, s := range r.Unreviewed {
		paths = append(paths, s.Path)
	}
	return stateMarker + hash(paths...) + markerEnd
}
