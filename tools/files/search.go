package files

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// search_files sends up to toolHits passages, and none that scores under
	// weakHit times the best.
	toolHits = 8
	weakHit  = 0.3

	// A passage past this line is far enough into its page for Claude to need
	// the number, if it wants to read around it.
	farLine = 100

	// A search first looks for changes in the folder. Over smallFolder files
	// that costs more than the search, so it waits for rescanPerFile a file.
	smallFolder   = 1000
	rescanPerFile = 2 * time.Millisecond
)

// Hit is a passage that a search found.
type Hit struct {
	// Source is the path of the file, as read_file takes it.
	Source string `json:"source"`
	// Page counts from 1, and is 0 in a document without pages.
	Page int    `json:"page"`
	Text string `json:"text"`
}

// Search returns up to limit passages that match query, best first. The query
// is plain text, in Japanese or English.
//
// A hit always comes from the file as it is now. In a folder of over 1,000
// files, new text may go unfound for 2 seconds a thousand files, unless
// [Folder.Index] is called.
func (f *Folder) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	found, _, err := f.search(ctx, query, limit)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(found))
	for i, h := range found {
		hits[i] = Hit{h.Name, h.Page, h.Text}
	}
	return hits, nil
}

// search returns hits whose names are locations, and what was searched.
func (f *Folder) search(ctx context.Context, query string, limit int) (hits []index.Hit, summary Summary, err error) {
	err = f.withIndex(ctx, func(c *catalog) (err error) {
		files := c.summary.Files + len(c.summary.Skipped)
		if files > smallFolder && time.Since(c.scanned) < time.Duration(files)*rescanPerFile {
			hits, err = c.index.Search(ctx, query, limit)
			if err != nil {
				return err
			}
			var current bool
			hits, current = f.locate(hits)
			if current {
				summary = c.summary
				return nil
			}
		}
		if err := f.scan(ctx, c); err != nil {
			return err
		}
		hits, err = c.index.Search(ctx, query, limit)
		hits, _ = f.locate(hits)
		summary = c.summary
		return err
	})
	return hits, summary, err
}

// locate renames hits from real paths to locations. It drops those whose file is
// gone or hidden, and reports whether every file is still as it was read.
func (f *Folder) locate(hits []index.Hit) (located []index.Hit, current bool) {
	current = true
	for _, h := range hits {
		e, err := f.findReal(h.Name)
		current = current && err == nil && sameStamp(h.Stamp, f.stamp(e))
		if err == nil {
			h.Name = e.location()
			located = append(located, h)
		}
	}
	return located, current
}

// findReal finds a real path in the innermost root that has it, as a walk does.
func (f *Folder) findReal(realPath string) (entry, error) {
	var owner *root
	var pathInOwner string
	for _, r := range f.roots {
		if p, ok := inside(r.whole, realPath); ok && (owner == nil || len(r.whole) > len(owner.whole)) {
			owner, pathInOwner = r, path.Join(r.only, p)
		}
	}
	if owner == nil {
		return entry{}, errOutside
	}
	return owner.find(pathInOwner)
}

type searchInput struct {
	Query string `json:"query"`
}

// SearchFiles returns the search_files tool, which gives the best passages for
// a query as sources.
func (f *Folder) SearchFiles() shirabe.Tool {
	return shirabe.NewTool("search_files", "Find the best passages in the local files. It matches words, not meaning, "+
		"so use the documents' language and try synonyms. No operators.", f.searchTool, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) searchTool(ctx context.Context, in searchInput) (shirabe.ToolResult, error) {
	hits, summary, err := f.search(ctx, in.Query, toolHits)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if len(hits) == 0 {
		return shirabe.ToolResult{Text: nothingFound(summary)}, nil
	}
	var result shirabe.ToolResult
	var offsets []string
	for _, h := range hits {
		if h.Score < weakHit*hits[0].Score {
			break
		}
		if slices.ContainsFunc(result.Sources, func(s shirabe.Source) bool { return slices.Contains(s.Passages, h.Text) }) {
			continue // from a copy of a file
		}
		i := slices.IndexFunc(result.Sources, func(s shirabe.Source) bool { return s.Location == h.Name && s.Page == h.Page })
		if i >= 0 {
			result.Sources[i].Passages = append(result.Sources[i].Passages, h.Text)
			continue
		}
		result.Sources = append(result.Sources, shirabe.Source{Location: h.Name, Title: h.Title, Date: h.Date, Page: h.Page, Passages: []string{h.Text}})
		if h.Line > farLine {
			offsets = append(offsets, fmt.Sprintf("result %d at line %d", len(result.Sources), h.Line))
		}
	}
	if len(offsets) > 0 {
		result.Text = "For read_file: " + strings.Join(offsets, ", ") + "."
	}
	if slices.ContainsFunc(hits, func(h index.Hit) bool { return strings.Contains(h.Text, secret.Mark) }) {
		result.Text = strings.TrimSpace(result.Text + " Keys, tokens and passwords are masked.")
	}
	for _, skip := range summary.Skipped {
		unread, partly := strings.CutPrefix(skip.Reason, inPart)
		if partly && slices.ContainsFunc(result.Sources, func(s shirabe.Source) bool { return s.Location == skip.Path }) {
			result.Text = strings.TrimSpace(result.Text + " In " + skip.Path + ", " + unread + ".")
		}
	}
	return result, nil
}

func nothingFound(s Summary) string {
	text := fmt.Sprintf("Nothing was found. Files searched: %d.", s.Files)
	if len(s.Skipped) > 0 {
		text += fmt.Sprintf(" Not searchable, such as scans and images: %d.", len(s.Skipped))
	}
	return text
}
