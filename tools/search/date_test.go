package search

import (
	"strings"
	"testing"
	"time"
)

func TestSinceDropsWhatIsSurelyOlder(t *testing.T) {
	week := Query{MaxResults: 1, Filter: Filter{Since: time.Now().AddDate(0, 0, -7)}}
	for date, kept := range map[string]bool{
		"3 years ago": false, "a month ago": false, "2 Weeks ago": false, "9 days ago": false, "999 years ago": false,
		"3 年前": false, "2 か月前": false, "Mar 2021": false, "2021": false, "4 March 2021": false, "Mar\u00a04, 2021": false,
		"6 days ago": true, "23 hours ago": true, "5 mins ago": true, "3 日前": true, "yesterday": true, "": true,
		time.Now().Format("Jan 2006"): true, time.Now().Format("2006"): true,
	} {
		if got := len(week.sources([]Hit{{URL: "https://a.test/", Date: date}})) == 1; got != kept {
			t.Errorf("a result of %q was kept: %v, want %v", date, got, kept)
		}
	}
}

func TestTavilyIsAskedForDates(t *testing.T) {
	a := newAPI(t, found(`{"results":[]}`))
	if _, err := providers["Tavily"](a.URL).Search(t.Context(), Query{Text: "rates"}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(a.requests[0], `"include_published_date":true`) {
		t.Errorf("the request is %s", a.requests[0])
	}
}
