package check

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// The bounds on fetching the pages of a server-side search.
const (
	maxFetches      = 100
	parallelFetches = 8
	fetchTime       = time.Minute
)

// searchHitsCited lists the pages to fetch: those that a run found with its own
// server-side search and then cited.
//
// A run that can see private text has no such search, and leaves it to a
// sub-agent that sees only the query. So nothing that was written after reading
// private text decides which pages are fetched, or in what order. That is why
// the list is not narrowed to what the final answer cites.
func searchHitsCited(res *shirabe.Result) (urls []string) {
	for run := range runs.Tree(res) {
		opaque, returned := map[string]bool{}, map[string]bool{}
		for _, s := range run.Sources {
			opaque[s.Location] = opaque[s.Location] || s.Opaque
		}
		for _, call := range run.ToolCalls {
			if call.Server && !call.IsError {
				for url := range strings.SplitSeq(call.Result, "\n") {
					returned[url] = opaque[url]
				}
			}
		}
		for _, c := range run.Citations {
			if returned[c.Location] && !slices.Contains(urls, c.Location) {
				urls = append(urls, c.Location)
			}
		}
	}
	return urls
}

// fetchAll returns the text of each page, or "" where there is none.
func fetchAll(ctx context.Context, fetch Fetch, urls []string) []string {
	texts := make([]string, len(urls))
	if fetch == nil {
		return texts
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	var wg sync.WaitGroup
	slots := make(chan struct{}, parallelFetches)
	// Past the limit, the newest are those that a follow-up is likely to need.
	for i := max(0, len(urls)-maxFetches); i < len(urls); i++ {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			if text, err := fetch(ctx, urls[i]); err == nil {
				texts[i] = strings.TrimSpace(text)
			}
		})
	}
	wg.Wait()
	return texts
}
