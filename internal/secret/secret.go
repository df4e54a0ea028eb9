// Package secret decides what must not leave the user's machine: the files that
// are never read, by their names, and the keys, tokens and passwords that are
// masked in all the others.
//
// The rules are tables and plain scans, with no regular expression, so they cost
// nothing at start-up and take time in proportion to the text.
//
// Text is kept in the search index once it is masked, so a change to the rules
// must raise the edition in package extract.
package secret

import (
	"fmt"
	"slices"
	"strings"
)

// Mark begins the text that stands in for a secret. Asterisks make up the rest
// of the secret's length, and all of a secret that is shorter than the mark.
const Mark = "[masked]"

// Mask returns text with its secrets overwritten, and how many there were. Every
// other byte keeps its place, so offsets and line numbers stay true. Masking the
// result again finds nothing.
func Mask(text string) (masked string, count int) {
	if looksLikeDiff(text) {
		return MaskPart(text)
	}
	return mask(text, findPrivateKeys, findTokens, findSettings, findColumns)
}

// MaskPart is [Mask] for some lines cut from a file, such as a hunk of a diff. It
// also masks lines of base64, since the header that would show them to be a
// private key may be out of sight.
func MaskPart(text string) (masked string, count int) {
	return mask(text, findPrivateKeys, findTokens, findSettings, findColumns, findBase64Lines)
}

// MaskKnown is [Mask] for the answer of a service. It leaves the values that only
// their names make suspect, since a service hands out many a "token" that it
// expects to be given back.
func MaskKnown(text string) (masked string, count int) {
	return mask(text, findPrivateKeys, findTokens)
}

// WithNote takes the results of masking a text that travels alone, and adds the
// [Note] as its last line.
func WithNote(masked string, count int) string {
	if count == 0 {
		return masked
	}
	return masked + "\n\n[" + Note(count) + "]"
}

// Note tells Claude or a user how many secrets were masked. It is empty for none.
func Note(count int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return "1 secret (a key, token or password) is masked."
	}
	return fmt.Sprintf("%d secrets (keys, tokens or passwords) are masked.", count)
}

func looksLikeDiff(text string) bool {
	return strings.HasPrefix(text, "@@ -") || strings.Contains(text, "\n@@ -")
}

// A span is the bytes text[start:end]. It never holds a line break.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

func (s span) of(text string) string { return text[s.start:s.end] }

// A finding is one secret. It has a span for each of its lines, in order.
type finding []span

func mask(text string, rules ...func(string) []finding) (string, int) {
	var findings []finding
	for _, find := range rules {
		findings = append(findings, find(text)...)
	}
	if len(findings) == 0 {
		return text, 0
	}
	// Several rules can find one secret, which then counts once.
	slices.SortStableFunc(findings, func(a, b finding) int { return a[0].start - b[0].start })
	masked := []byte(text)
	count, covered := 0, 0
	for _, f := range findings {
		isNew := f[0].start >= covered
		if isNew {
			count++
		}
		for _, s := range f {
			if !isNew && masked[s.start] != text[s.start] && masked[s.end-1] != text[s.end-1] {
				continue
			}
			overwrite(masked[s.start:s.end], isNew && s == f[0])
		}
		covered = max(covered, f[len(f)-1].end)
	}
	return string(masked), count
}

func overwrite(secret []byte, withMark bool) {
	for i := range secret {
		secret[i] = '*'
	}
	if withMark && len(secret) >= len(Mark) {
		copy(secret, Mark)
	}
}
