package shelf

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
)

const maxCollectionName = 100 // characters

// CollectionName returns a name as it is kept: composed, and with single spaces between
// its words. It refuses one that could not be the name of a folder.
func CollectionName(typed string) (string, error) {
	name := strings.Join(strings.Fields(norm.NFC.String(typed)), " ")
	isBarred := func(r rune) bool { return r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	switch {
	case name == "" || name[0] == '.' || !utf8.ValidString(name) || strings.ContainsFunc(name, isBarred):
		return "", shirabe.Invalid("%.64q cannot name a collection; use words such as Handbook, with no slash and no dot at the start", name)
	case utf8.RuneCountInString(name) > maxCollectionName:
		return "", shirabe.Invalid("the name %.32q… is too long; use at most %d characters", name, maxCollectionName)
	}
	return name, nil
}
