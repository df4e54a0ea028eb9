package search

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestEverySiteOfALongListIsSearched(t *testing.T) {
	// The instance has one page on each site that the query names.
	instance := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var results []map[string]string
		for word := range strings.FieldsSeq(r.FormValue("q")) {
			if site, ok := strings.CutPrefix(word, "site:"); ok {
				results = append(results, map[string]string{"url": "https://" + site + "/", "title": site})
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
	}))
	defer instance.Close()
	q := Query{Text: "rates", MaxResults: 3}
	for i := range 47 {
		q.Sites = append(q.Sites, fmt.Sprintf("prefecture%02d.test", i))
	}
	hits, err := searchAllSites(t.Context(), SearXNG{BaseURL: instance.URL}, q)
	if err != nil || len(hits) != 47 {
		t.Fatalf("got %d hits and %v, want one from each site", len(hits), err)
	}
	if got := hits[1].Title; got != "prefecture15.test" {
		t.Errorf("the second hit is from %s, want the best of the second group", got)
	}
}

func TestServerSideSearchRefusesADate(t *testing.T) {
	_, err := FromEnv(func(string) string { return "" }, Filter{Since: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil || !strings.Contains(err.Error(), "date") {
		t.Errorf("got %v", err)
	}
}
