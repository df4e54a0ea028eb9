package githubapi_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
)

func TestTheReasonsForA422AreToldApart(t *testing.T) {
	on := func(start, line int) []githubapi.LineComment {
		return []githubapi.LineComment{{Path: "a.go", StartLine: start, StartSide: "RIGHT", Line: line, Side: "RIGHT", Body: "x"}}
	}
	for name, tt := range map[string]struct {
		pulls    githubtest.Pulls
		comments []githubapi.LineComment
		want     string
		waits    int
	}{
		"one hunk":          {comments: on(1, 2), want: "posted"},
		"two hunks":         {comments: on(2, 9), want: "bad line"},
		"an empty range":    {comments: on(2, 2), want: "bad line"},
		"outside the diff":  {comments: on(0, 5), want: "bad line"},
		"too quickly":       {pulls: githubtest.Pulls{Throttled: 1}, comments: on(0, 1), want: "posted", waits: 1},
		"too many comments": {comments: slices.Repeat(on(0, 1), 41), want: "rate limit", waits: 3},
		"a pending review":  {pulls: githubtest.Pulls{PendingReview: true}, comments: on(0, 1), want: "pending"},
	} {
		gh := newGitHub(t)
		gh.Pulls = tt.pulls
		gh.Files = []githubapi.PullFile{{Path: "a.go", Patch: "@@ -1 +1,2 @@\n a\n+b\n@@ -8 +9 @@\n-c\n+d\n"}}
		c, waits := connect(t, gh.URL)
		err := c.PostReview(t.Context(), githubtest.Repo, 1, githubapi.Review{Body: "x", Comments: tt.comments})
		got := "posted"
		switch {
		case githubapi.HasStatus(err, http.StatusUnprocessableEntity):
			got = "bad line"
		case errors.Is(err, githubapi.ErrPendingReview):
			got = "pending"
		case err != nil:
			got = err.Error()
		}
		if !strings.Contains(got, tt.want) || len(*waits) != tt.waits || tt.waits > 0 && (*waits)[0] != time.Minute {
			t.Errorf("%s: %s after waiting %v", name, got, *waits)
		}
	}
}

func TestTheHostOfADownloadGetsNoToken(t *testing.T) {
	archives := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "archive"+r.Header.Get("Authorization"))
	}))
	defer archives.Close()
	gh := newGitHub(t)
	gh.Faults = []http.HandlerFunc{http.RedirectHandler(archives.URL, http.StatusFound).ServeHTTP}
	c, _ := connect(t, gh.URL)
	body, err := c.Tarball(t.Context(), githubtest.Repo, gh.Head)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if got, err := io.ReadAll(body); string(got) != "archive" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnAppLearnsItsLoginOnEnterpriseServer(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("GET /api/v3/user", githubtest.Fail(http.StatusForbidden, "Resource not accessible by integration"))
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":{"viewer":{"login":"our-app[bot]"}}}`)
	})
	gh := httptest.NewServer(mux)
	defer gh.Close()
	c, _ := connect(t, gh.URL+"/api/v3")
	if login, err := c.Login(t.Context()); login != "our-app[bot]" || err != nil {
		t.Errorf("got %q, %v", login, err)
	}
}
