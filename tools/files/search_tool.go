package files

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// search_files sends up to toolHits passages, and none that scores under
	// weakHit times the best. A search that is repeated goes on down to deepestHit.
	toolHits   = 8
	weakHit    = 0.3
	deepestHit = 40

	// A passage past this line is far enough into its page for Claude to need
	// the number, if it wants to read around it.
	farLine = 100

	// searchPatience is how long Claude waits for files to be indexed, before it
	// is given what the others have.
	searchPatience = 20 * time.Second
)

type searchInput struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty" jsonschema:"a file, folder or glob to search within"`
}

// SearchFiles returns the search_files tool, which gives the best passages for
// a query as sources. The rest of the folder is indexed in the background. It has
// the [Folder.Preface].
func (f *Folder) SearchFiles() shirabe.Tool {
	// It does not start early: a dropped reply would leave passages counted as sent.
	return shirabe.NewTool("search_files", "Find the best passages in the local files. It matches words, not meaning, "+
		"so use the documents' language and try synonyms. No operators. Give path when you know which file it is in.",
		f.searchTool, shirabe.ReadOnly(), shirabe.Private(), f.Preface())
}

// firstSearch is shared by the searches for one message.
type firstSearch struct{ at time.Time }

func (f *Folder) searchTool(ctx context.Context, in searchInput) (shirabe.ToolResult, error) {
	first := shirabe.Shared(ctx, func() firstSearch { return firstSearch{time.Now()} })
	found, err := f.search(ctx, request{query: in.Query, path: in.Path, limit: deepestHit, patience: f.patience, asked: first.at})
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if found.summary.Pending > 0 || !found.whole && f.lastScan.Load() == nil {
		f.indexMeanwhile(nil)
	}
	memory := recall(ctx)
	choice := choose(strongHits(found.hits), memory)

	sources, cutTables := f.sourcesOf(ctx, choice.send)
	result := shirabe.ToolResult{Sources: sources}
	result.Text = sentences(slices.Concat(cutTableNotes(cutTables), choice.notes(), found.notes(choice.send))...)

	record := coverage.Record{Shown: places(result.Sources), Unread: memory.newGaps(found.summary.Skipped)}
	if found.whole {
		record.Folder = &coverage.Count{Searched: found.summary.Files, Pending: found.summary.Pending}
	}
	result.Record = record.JSON()
	return result, nil
}

// strongHits drops the weak hits, and those from a copy of a file.
func strongHits(hits []hit) []hit {
	var strong []hit
	for _, h := range hits {
		isCopy := slices.ContainsFunc(strong, func(other hit) bool { return other.Text == h.Text && other.Lead == h.Lead })
		if h.Score >= weakHit*hits[0].Score && !isCopy {
			strong = append(strong, h)
		}
	}
	return strong
}

// A choice sorts the hits of a search.
type choice struct {
	// had are those that rank as high as the ones to send, and that Claude has.
	send, had, rest []hit
}

// choose takes the best hits that Claude lacks, from the first group that has any.
func choose(hits []hit, memory *memory) choice {
	var c choice
	for len(hits) > 0 && len(c.send) == 0 {
		group := hits[:min(len(hits), toolHits)]
		hits = hits[len(group):]
		for _, h := range group {
			if memory.claim(place(h.Name, h.Page), h.Text) {
				c.send = append(c.send, h)
			} else {
				c.had = append(c.had, h)
			}
		}
	}
	c.rest = hits
	return c
}

func (c choice) notes() []string {
	var notes, starts []string
	for _, h := range c.send {
		if h.Line > farLine {
			starts = append(starts, fmt.Sprintf("%s offset %d", place(h.Name, h.Page), h.Line))
		}
	}
	if len(starts) > 0 {
		notes = append(notes, "To read around a passage: "+strings.Join(starts, ", ")+".")
	}
	if len(c.had) > 0 {
		notes = append(notes, "Matches that you already have are not repeated: "+listPlaces(c.had)+".")
	}
	if len(c.rest) > 0 {
		notes = append(notes, "More matched, next in "+listPlaces(c.rest)+". The same search again gives the next best.")
	}
	return notes
}

// cutTableNotes keeps Claude from taking some rows of a table for all of them.
func cutTableNotes(places []string) []string {
	const mostNamed = 3
	if len(places) == 0 {
		return nil
	}
	return []string{"A table has more rows than are shown, in " + listSome(places, mostNamed) + "."}
}

// listPlaces names the first few pages that hits are on.
func listPlaces(hits []hit) string {
	const most = 5
	var names []string
	for _, h := range hits {
		if name := place(h.Name, h.Page); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return listSome(names, most)
}

// notes says what the search did not cover, as far as that bears on what is sent.
func (found findings) notes(sent []hit) []string {
	const fewFiles = 3
	var notes []string
	summary := found.summary
	if len(found.hits) == 0 {
		notes = append(notes, fmt.Sprintf("Nothing was found. Files searched: %d.", summary.Files))
	}
	if summary.Pending > 0 {
		notes = append(notes, fmt.Sprintf("Not searched, as they are still being indexed: %d of %d files. "+
			"Give a file as path to search it now, or search again later.", summary.Pending, summary.Pending+summary.Files))
	}
	unnamed := 0
	for _, skip := range summary.Skipped {
		isSent := slices.ContainsFunc(sent, func(h hit) bool { return h.Name == skip.Path })
		isAsked := len(summary.Skipped) <= fewFiles && (!found.whole || len(found.hits) == 0)
		if isSent || isAsked {
			notes = append(notes, skip.note())
		} else {
			unnamed++
		}
	}
	if unnamed > 0 && (len(found.hits) == 0 || !found.whole) {
		notes = append(notes, fmt.Sprintf("Not searchable, such as scans and images: %d.", unnamed))
	}
	isMasked := func(h hit) bool {
		return strings.Contains(h.Text, secret.Mark) || strings.Contains(h.Text, "****") && slices.Contains(summary.Masked, h.Name)
	}
	if slices.ContainsFunc(sent, isMasked) {
		notes = append(notes, maskedNote)
	}
	return notes
}

func (s Skip) note() string {
	if unread, partly := strings.CutPrefix(s.Reason, inPart); partly {
		return "In " + s.Path + ", " + unread + "."
	}
	return s.Path + " cannot be searched: " + s.Reason + "."
}
