// Package fold compares text as a person would, when they check an answer against
// what they expected.
package fold

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Text returns s in a form in which letter case, width and spacing do not count.
func Text(s string) string {
	lower := strings.ToLower(norm.NFKC.String(s))
	return strings.Join(strings.Fields(lower), " ")
}
