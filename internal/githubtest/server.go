// Package githubtest is a fake GitHub with one repository, for tests. Its rules
// come from GitHub's documentation, and have not been compared with the live API.
package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

const (
	// Repo is the repository's name.
	Repo = "acme/shop"
	// OldName is its name before it was renamed.
	OldName = "acme/store"
	// Token is the only token that is accepted.
	Token = "test-token-for-the-fake-github"
)

// Server is the fake. Use its fields only while no request is in progress.
type Server struct {
	*httptest.Server
	// Issues holds pull requests too, in the order in which they are listed.
	Issues   []githubapi.Issue
	Labels   []githubapi.Label
	Comments map[int][]githubapi.Comment
	Events   map[int][]githubapi.Event
	Pulls
	// ReadOnly refuses writes, as the token of a fork's workflow does.
	ReadOnly bool
	PageSize int
	// SearchLimit, if set, is how many searches are answered in a minute. Searches
	// counts those that were answered, and RefusedSearches the others.
	SearchLimit, Searches, RefusedSearches int
	// Faults answer the next requests, one each.
	Faults []http.HandlerFunc
	// Writes lists the paths of all requests that change something, even those refused.
	Writes []string

	transferred map[int]githubapi.Issue
	mu          sync.Mutex
	// searchMinute is when the current minute of the search limit began.
	searchMinute     time.Time
	searchesInMinute int
}

// NewServer starts a fake on a loopback port.
func NewServer() *Server {
	s := &Server{Comments: map[int][]githubapi.Comment{}, Events: map[int][]githubapi.Event{}, transferred: map[int]githubapi.Issue{}, PageSize: 100}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /issues":              s.listIssues,
		"GET /issues/{n}":          s.withIssue(func(w http.ResponseWriter, _ *http.Request, i *githubapi.Issue) { reply(w, i) }),
		"GET /issues/{n}/comments": func(w http.ResponseWriter, r *http.Request) { page(s, w, r, s.Comments[number(r)]) },
		"GET /issues/{n}/events":   func(w http.ResponseWriter, r *http.Request) { page(s, w, r, s.Events[number(r)]) },
		"POST /issues/{n}/labels":  s.withIssue(addLabels),
		"GET /labels":              func(w http.ResponseWriter, r *http.Request) { page(s, w, r, s.Labels) },
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /repos/"+Repo, 1), handler)
	}
	mux.HandleFunc("GET /repositories/2/issues/{n}", func(w http.ResponseWriter, r *http.Request) { reply(w, s.transferred[number(r)]) })
	mux.HandleFunc("GET /repos/"+Repo, func(w http.ResponseWriter, _ *http.Request) { reply(w, map[string]string{"full_name": Repo}) })
	mux.HandleFunc("GET /repos/"+OldName, redirectToNewName)
	mux.HandleFunc("GET /repos/"+OldName+"/", redirectToNewName)
	mux.HandleFunc("GET /search/issues", s.search)
	mux.HandleFunc("GET /user", Fail(http.StatusForbidden, "Resource not accessible by integration"))
	s.routePulls(mux)
	s.Server = httptest.NewServer(s.guard(mux))
	return s
}

// Add adds an open issue with the next number, and returns it for changes.
func (s *Server) Add(title, body string) *githubapi.Issue {
	n := len(s.Issues) + 1
	s.Issues = append(s.Issues, githubapi.Issue{
		Number: n, Title: title, Body: body, State: "open",
		URL: fmt.Sprintf("https://github.com/%s/issues/%d", Repo, n), RepositoryURL: s.URL + "/repos/" + Repo,
	})
	return &s.Issues[n-1]
}

// AddPull adds a pull request with the next number.
func (s *Server) AddPull(title string) { s.Add(title, "").PullRequest = &struct{}{} }

// Transfer moves an issue to another repository, where it has the same number.
func (s *Server) Transfer(number int) {
	i := slices.IndexFunc(s.Issues, func(i githubapi.Issue) bool { return i.Number == number })
	moved := s.Issues[i]
	moved.URL, moved.RepositoryURL = fmt.Sprintf("https://github.com/acme/private/issues/%d", number), s.URL+"/repos/acme/private"
	s.Issues, s.transferred[number] = slices.Delete(s.Issues, i, i+1), moved
}

func redirectToNewName(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, strings.Replace(r.URL.RequestURI(), OldName, Repo, 1), http.StatusMovedPermanently)
}

// Fail answers with an error, and with headers given as names and values.
func Fail(status int, message string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		reply(w, map[string]string{"message": message})
	}
}

func (s *Server) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		auth, writes, handler := r.Header.Get("Authorization"), isWrite(r), next
		if writes {
			s.Writes = append(s.Writes, r.URL.Path)
		}
		switch {
		case len(s.Faults) > 0:
			handler, s.Faults = s.Faults[0], s.Faults[1:]
		case auth != "Bearer "+Token && (auth != "" || writes):
			handler = Fail(http.StatusUnauthorized, "Bad credentials")
		case writes && s.ReadOnly:
			handler = Fail(http.StatusForbidden, "Resource not accessible by integration")
		}
		handler.ServeHTTP(w, r)
	}
}

func reply(w http.ResponseWriter, v any) {
	_ = json.NewEncoder(w).Encode(v) // a client that has gone needs no answer
}

func number(r *http.Request) int {
	n, _ := strconv.Atoi(r.PathValue("n")) // zero matches nothing
	return n
}

// page pages by cursor, as GitHub does on large repositories.
func page[T any](s *Server, w http.ResponseWriter, r *http.Request, items []T) {
	query := r.URL.Query()
	start, _ := strconv.Atoi(query.Get("after")) // the first page has none
	end := min(start+s.PageSize, len(items))
	if end < len(items) {
		query.Set("after", strconv.Itoa(end))
		w.Header().Set("Link", fmt.Sprintf(`<%[1]s%[2]s>; rel="first", <%[1]s%[2]s?%[3]s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	reply(w, append([]T{}, items[start:end]...))
}

func (s *Server) withIssue(handle func(http.ResponseWriter, *http.Request, *githubapi.Issue)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, moved := s.transferred[number(r)]; moved {
			http.Redirect(w, r, "/repositories/2/issues/"+r.PathValue("n"), http.StatusMovedPermanently)
			return
		}
		if i := slices.IndexFunc(s.Issues, func(i githubapi.Issue) bool { return i.Number == number(r) }); i >= 0 {
			handle(w, r, &s.Issues[i])
			return
		}
		Fail(http.StatusNotFound, "Not Found")(w, r)
	}
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	page(s, w, r, slices.DeleteFunc(slices.Clone(s.Issues), func(i githubapi.Issue) bool {
		lacks := func(label string) bool { return label != "" && !slices.Contains(i.LabelNames(), label) }
		return state != "all" && state != i.State || i.Updated.Format("2006-01-02T15:04:05Z") < query.Get("since") ||
			slices.ContainsFunc(strings.Split(query.Get("labels"), ","), lacks)
	}))
}

// search ignores qualifiers, so that what a client must leave out is offered to it.
func (s *Server) search(w http.ResponseWriter, r *http.Request) {
	if time.Since(s.searchMinute) >= time.Minute {
		s.searchMinute = time.Now()
		s.searchesInMinute = 0
	}
	if s.SearchLimit > 0 && s.searchesInMinute >= s.SearchLimit {
		s.RefusedSearches++
		reset := strconv.FormatInt(s.searchMinute.Add(time.Minute).Unix(), 10)
		Fail(http.StatusForbidden, "API rate limit exceeded", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", reset)(w, r)
		return
	}
	s.searchesInMinute++
	s.Searches++
	words := strings.Fields(strings.ToLower(r.URL.Query().Get("q")))
	if !slices.Contains(words, "is:issue") {
		Fail(http.StatusUnprocessableEntity, "Query must include 'is:issue' or 'is:pull-request'")(w, r)
		return
	}
	items := slices.DeleteFunc(slices.Clone(s.Issues), func(i githubapi.Issue) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(word, ":") && !strings.Contains(strings.ToLower(i.Title+" "+i.Body), word)
		})
	})
	reply(w, map[string]any{"total_count": len(items), "items": items})
}

func addLabels(w http.ResponseWriter, r *http.Request, issue *githubapi.Issue) {
	var in struct{ Labels []string }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || len(in.Labels) == 0 {
		Fail(http.StatusUnprocessableEntity, "Validation Failed")(w, r)
		return
	}
	for _, name := range in.Labels {
		issue.Labels = append(issue.Labels, githubapi.Label{Name: name})
	}
	reply(w, issue.Labels)
}
