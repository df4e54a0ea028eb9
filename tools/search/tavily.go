package search

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// The longest lists of domains that Tavily takes.
const maxTavilySites, maxTavilyExcluded = 300, 150

// Tavily searches with api.tavily.com, at one credit a search.
type Tavily struct {
	Key string
	// BaseURL is empty for Tavily's own.
	BaseURL string
}

type tavilyQuery struct {
	Query          string   `json:"query"`
	MaxResults     int      `json:"max_results,omitempty"`
	IncludeDomains []string `json:"include_domains,omitempty"`
	ExcludeDomains []string `json:"exclude_domains,omitempty"`
	StartDate      string   `json:"start_date,omitempty"`
	// WithDates asks for the dates that only a search of news has otherwise.
	WithDates bool `json:"include_published_date"`
}

type tavilyReply struct {
	Results []struct {
		URL, Title, Content string
		PublishedDate       string `json:"published_date"`
	}
	Detail struct{ Error string }
}

// Search implements [Provider].
func (t Tavily) Search(ctx context.Context, q Query) (hits []Hit, err error) {
	if len(q.Sites) > maxTavilySites {
		return nil, fmt.Errorf("the filter has %d sites, and Tavily takes %d", len(q.Sites), maxTavilySites)
	}
	// The hits of any further excluded sites are dropped afterwards.
	excluded := q.ExcludeSites[:min(len(q.ExcludeSites), maxTavilyExcluded)]
	query := tavilyQuery{Query: q.Text, MaxResults: q.MaxResults, IncludeDomains: q.Sites, ExcludeDomains: excluded, WithDates: true}
	if !q.Since.IsZero() {
		query.StartDate = q.Since.Format(time.DateOnly)
	}
	body, err := json.Marshal(query)
	if err != nil {
		return nil, err
	}
	reply, err := request[tavilyReply]{
		provider: "Tavily", key: t.Key, body: body, explain: explainTavily,
		url:    endpoint(t.BaseURL, "https://api.tavily.com", "/search", nil),
		header: http.Header{"Authorization": {"Bearer " + t.Key}, "Content-Type": {"application/json"}},
	}.send(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range reply.Results {
		hits = append(hits, Hit{URL: r.URL, Title: r.Title, Snippet: r.Content, Date: r.PublishedDate})
	}
	return hits, nil
}

func explainTavily(status int, r tavilyReply) (message string, cause error) {
	switch status {
	case http.StatusUnauthorized:
		cause = fmt.Errorf("%w; check TAVILY_API_KEY", ErrKey)
	case 432, 433:
		cause = ErrQuota
	}
	return r.Detail.Error, cause
}
