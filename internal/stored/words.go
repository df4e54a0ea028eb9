package stored

import "strings"

// WithoutFlags rewords what a reader says to a user of the command line, for a tenant.
func WithoutFlags(text string) string {
	text = strings.ReplaceAll(text, "name the text's encoding with --encoding", "choose the text's encoding")
	return strings.ReplaceAll(text, "needs --encoding", "needs the encoding")
}
