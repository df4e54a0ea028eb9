package search

import (
	"context"
	"slices"
	"strings"
)

// maxGroups bounds the requests, each of which may be paid for, that one search makes.
const maxGroups = 8

// searchAllSites asks a provider that takes sites only as operators once for each
// group of them that fits in a query, and takes a hit from each group in turn.
func searchAllSites(ctx context.Context, p Provider, q Query) ([]Hit, error) {
	groups := q.siteGroups()
	if !takesOperators(p) || len(groups) < 2 || len(groups) > maxGroups {
		return p.Search(ctx, q)
	}
	var lists [][]Hit
	longest := 0
	for _, q.Sites = range groups {
		hits, err := p.Search(ctx, q)
		if err != nil {
			return nil, err
		}
		lists = append(lists, hits)
		longest = max(longest, len(hits))
	}
	var merged []Hit
	for rank := range longest {
		for _, hits := range lists {
			if rank < len(hits) {
				merged = append(merged, hits[rank])
			}
		}
	}
	return merged, nil
}

func takesOperators(p Provider) bool {
	_, ok := p.(interface{ takesOperators() })
	return ok
}

func (Brave) takesOperators()   {}
func (SerpAPI) takesOperators() {}
func (SearXNG) takesOperators() {}

// siteGroups splits the sites to keep into groups that each fit beside the text.
func (q Query) siteGroups() (groups [][]string) {
	for rest := q.Sites; len(rest) > 0; {
		size := 1
		for size < len(rest) && fits(q.Text+" "+anyOfSites(rest[:size+1])) {
			size++
		}
		groups = append(groups, slices.Clip(rest[:size]))
		rest = rest[size:]
	}
	return groups
}

// withOperators returns the text with the sites as search operators, as far as they fit.
func (q Query) withOperators() string {
	text := q.Text
	add := func(operator string) {
		if longer := text + " " + operator; fits(longer) {
			text = longer
		}
	}
	if len(q.Sites) > 0 {
		add(anyOfSites(q.Sites))
	}
	for _, site := range q.ExcludeSites {
		add("-site:" + site)
	}
	return text
}

func anyOfSites(sites []string) string { return "site:" + strings.Join(sites, " OR site:") }

// fits reports whether a query is within the 400 characters and 50 words that Brave takes.
func fits(query string) bool {
	return len([]rune(query)) <= maxQueryRunes && len(strings.Fields(query)) <= maxBraveWords
}
