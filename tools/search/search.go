// Package search is the web_search tool, on Tavily, Brave, SerpAPI, SearXNG or a
// [Provider] of your own.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/internal/links"
)

const (
	defaultResults = 5
	maxResults     = 20
	// maxQueryRunes is the limit of Tavily and Brave.
	maxQueryRunes   = 400
	maxTitleRunes   = 200
	maxSnippetRunes = 1500
)

// A Provider searches the web. It must be safe for concurrent use.
type Provider interface {
	// Search returns hits, best first. Finding nothing is not an error. It should
	// apply what it can of the query's limits, and may leave the rest.
	Search(ctx context.Context, q Query) ([]Hit, error)
}

// Query is one search. The sites of its filter are bare host names.
type Query struct {
	Text       string
	MaxResults int
	Filter
}

// Hit is one result, in plain text. All but URL can be empty.
type Hit struct {
	URL, Title, Snippet string
	// Date is that of publication, as the provider wrote it.
	Date string
}

// FromEnv returns web_search on the provider that [ProviderFromEnv] finds. With
// none, it returns [shirabe.WebSearch], or an error if [Filter.Since] is set, which
// that cannot apply.
func FromEnv(getenv func(string) string, f Filter) (shirabe.Tool, error) {
	_, p, err := ProviderFromEnv(getenv)
	if err != nil {
		return shirabe.Tool{}, err
	} else if p == nil {
		return serverSide(f)
	}
	return Tool(p, f)
}

// ProviderFromEnv returns the first provider that is configured, or nil:
// TAVILY_API_KEY, BRAVE_API_KEY, SERPAPI_API_KEY or SEARXNG_URL. TAVILY_BASE_URL,
// BRAVE_BASE_URL and SERPAPI_BASE_URL replace the providers' addresses.
func ProviderFromEnv(getenv func(string) string) (name string, p Provider, err error) {
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	var base string
	switch {
	case env("TAVILY_API_KEY") != "":
		name, base = "Tavily", "TAVILY_BASE_URL"
		p = Tavily{Key: env("TAVILY_API_KEY"), BaseURL: env(base)}
	case env("BRAVE_API_KEY") != "":
		name, base = "Brave", "BRAVE_BASE_URL"
		p = Brave{Key: env("BRAVE_API_KEY"), BaseURL: env(base)}
	case env("SERPAPI_API_KEY") != "":
		name, base = "SerpAPI", "SERPAPI_BASE_URL"
		p = SerpAPI{Key: env("SERPAPI_API_KEY"), BaseURL: env(base)}
	case env("SEARXNG_URL") != "":
		name, base = "SearXNG", "SEARXNG_URL"
		p = SearXNG{BaseURL: env(base)}
	default:
		return "", nil, nil
	}
	if env(base) != "" && links.Canonical(env(base)) == "" {
		return "", nil, fmt.Errorf("%s must be a URL that starts with http:// or https://", base)
	}
	return name, p, nil
}

func serverSide(f Filter) (shirabe.Tool, error) {
	f, err := f.resolve()
	if err != nil {
		return shirabe.Tool{}, err
	}
	if !f.Since.IsZero() {
		return shirabe.Tool{}, errors.New("the built-in search cannot keep to a date; put the date in the task, or configure a search provider")
	}
	if len(f.Sites) > 0 && len(f.ExcludeSites) > 0 {
		return shirabe.Tool{}, fmt.Errorf("the built-in search cannot exclude %s from a site that it keeps; name narrower sites, or configure a search provider", f.ExcludeSites[0])
	}
	return shirabe.WebSearch(shirabe.SearchOptions{Sites: f.Sites, ExcludeSites: f.ExcludeSites}), nil
}

type input struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitempty" jsonschema:"default 5"`
}

// Tool returns web_search on a provider. A query can carry text out, so once a
// run has read private text its searches wait for approval.
func Tool(p Provider, f Filter) (shirabe.Tool, error) {
	f, err := f.resolve()
	if err != nil {
		return shirabe.Tool{}, err
	}
	search := func(ctx context.Context, in input) (shirabe.ToolResult, error) {
		q := Query{Text: oneLine(in.Query), MaxResults: min(cmp.Or(max(in.MaxResults, 0), defaultResults), maxResults), Filter: f}
		if n := utf8.RuneCountInString(q.Text); n == 0 || n > maxQueryRunes {
			return shirabe.ToolResult{}, errors.New("the query must have 1 to 400 characters")
		}
		hits, err := searchAllSites(ctx, p, q)
		if err != nil {
			return shirabe.ToolResult{}, err
		}
		if sources := q.sources(hits); len(sources) > 0 {
			return shirabe.ToolResult{Sources: sources}, nil
		}
		return shirabe.ToolResult{Text: "No results" + f.describe() + "."}, nil
	}
	held := func(ctx context.Context, _ input) bool { return shirabe.CallFrom(ctx).AfterPrivate }
	return shirabe.NewTool("web_search", "Search the web. Returns URLs and excerpts.", search,
		shirabe.StartEarly(), shirabe.NeedsApprovalIf(held)), nil
}

// sources keeps the hits that pass the filter, each URL once.
func (q Query) sources(hits []Hit) (sources []shirabe.Source) {
	var seen links.Set
	for _, h := range hits {
		if links.Canonical(h.URL) == "" || seen.Has(h.URL) || !q.keeps(h.URL, latestDate(h.Date, time.Now())) {
			continue
		}
		seen.Add(h.URL)
		s := shirabe.Source{Location: strings.TrimSpace(h.URL), Title: clip(oneLine(h.Title), maxTitleRunes), Date: showDate(h.Date)}
		// A source needs a passage, and without the source its URL could not be fetched.
		s.Passages = evidence.Passages(cmp.Or(clip(strings.TrimSpace(h.Snippet), maxSnippetRunes), s.Title, s.Location))
		sources = append(sources, s)
		if len(sources) == q.MaxResults {
			break
		}
	}
	return sources
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// clip shortens s to about n characters, and never ends it inside a number.
func clip(s string, n int) string {
	short := fmt.Sprintf("%.*s", n, s)
	if len(short) >= len(s) {
		return short
	}
	return strings.TrimRight(short, "0123456789０１２３４５６７８９,.，．") + "…"
}
