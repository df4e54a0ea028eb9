package storage

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// SearchText returns what is stored of a task for [SearchWords] to be found in.
func SearchText(task string) string {
	// Folding can lengthen a task, and PostgreSQL can index only so long a row.
	const maxBytes = 1500
	text := fold(task)
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// SearchWords splits a search into the words to look for in [SearchText].
func SearchWords(search string) []string { return strings.Fields(fold(search)) }

// fold removes differences of case and width.
func fold(text string) string { return strings.ToLower(norm.NFKC.String(sqldb.Text(text))) }
