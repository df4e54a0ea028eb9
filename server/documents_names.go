package server

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// maxNameBytes leaves room for a number within the 255 bytes of a file's name.
const maxNameBytes = 240

// baseName returns the last part of a path as a client sent it, in a form that
// is one file's name on any system.
func baseName(sent string) (string, error) {
	name := storedName(sent[strings.LastIndexAny(sent, `/\`)+1:])
	switch {
	case name == "" || name[0] == '.' || !filepath.IsLocal(name):
		return "", shirabe.Invalid("%.64q cannot name a document; use a name such as report.pdf, that does not start with a dot", name)
	case len(name) > maxNameBytes:
		return "", shirabe.Invalid("the name %.32q… has %d bytes; use at most %d", name, len(name), maxNameBytes)
	}
	return name, nil
}

// storedName composes a name, and replaces the characters that some system bars.
func storedName(typed string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, norm.NFC.String(strings.ToValidUTF8(typed, "_")))
	return strings.TrimSpace(name)
}

// distinguish numbers the documents that would have the name of an earlier one,
// also on a disk that ignores case.
func distinguish(documents []storage.Upload) {
	taken := map[string]bool{}
	for i, doc := range documents {
		name, ext := doc.Name, path.Ext(doc.Name)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(doc.Name, ext), n, ext)
		}
		documents[i].Name = name
		taken[strings.ToLower(name)] = true
	}
}
