package triage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/tools/github"
)

const (
	searchName = "github_search_issues"

	defaultMatches = 5
	maxMatches     = 20
	previewRunes   = 500

	// GitHub lists 100 issues in a request, under a far higher limit than that on
	// searches. So it pays to download more of them for a larger backlog.
	downloadsPerIssue     = 30
	minDownloads          = 100
	maxDownloads          = 3000
	maxAnonymousDownloads = 500

	// searchPatience is the longest wait for a turn to search GitHub.
	searchPatience = 5 * time.Minute
	// searchTimeout also covers the download, and waits that GitHub asks for.
	searchTimeout = 30 * time.Minute
)

// A searcher looks for duplicates among the issues that are downloaded, and asks
// GitHub only about the rest.
type searcher struct {
	backlog *Backlog
	client  *githubapi.Client
	repo    githubapi.Repo
	wait    func(context.Context, time.Duration) error
	ration  ration

	mu    sync.Mutex
	local *localIssues // nil until the first search
}

func newSearcher(b *Backlog, client *githubapi.Client, repo githubapi.Repo, gh github.Config) *searcher {
	s := &searcher{backlog: b, client: client, repo: repo, wait: gh.Wait}
	if s.wait == nil {
		s.wait = pause.For
	}
	s.ration.limit = searchesPerMinute
	if client.Anonymous() {
		s.ration.limit = anonymousSearchesPerMinute
	}
	return s
}

func (s *searcher) tool() shirabe.Tool {
	const description = "Search the repository's issues, open and closed, best match first. Give a few telling words, with no qualifiers."
	return shirabe.NewTool(searchName, description, s.search, shirabe.StartEarly(), shirabe.Private(), shirabe.Timeout(searchTimeout))
}

type searchInput struct {
	Repo  string `json:"repo,omitempty" jsonschema:"leave this out"`
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 5, at most 20"`
	Wait  bool   `json:"wait,omitempty" jsonschema:"wait, perhaps for minutes, if older issues cannot be searched at once"`
}

// A searchRecord is stored with each search, for the digest.
type searchRecord struct {
	Query string `json:"query"`
	// Partial is set if only the downloaded issues were searched, and there are others.
	Partial bool `json:"partial,omitempty"`
}

func (s *searcher) search(ctx context.Context, in searchInput) (shirabe.ToolResult, error) {
	if in.Repo != "" && !strings.EqualFold(in.Repo, string(s.repo)) {
		return shirabe.ToolResult{}, fmt.Errorf("only %s can be read; leave repo out", s.repo)
	}
	local, err := s.downloaded(ctx)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	in.Limit = min(cmp.Or(max(in.Limit, 0), defaultMatches), maxMatches)
	var matches []string
	for _, i := range local.ranker.Top(in.Query, in.Limit) {
		matches = append(matches, local.previews[i])
	}
	record := searchRecord{Query: in.Query}
	var caveat string
	if !local.complete {
		older, err := s.searchRest(ctx, local, in)
		if ctx.Err() != nil {
			return shirabe.ToolResult{}, ctx.Err()
		}
		if err != nil {
			record.Partial = true
			caveat = fmt.Sprintf(" Only the %d downloaded issues were searched, and no older ones: %v.", len(local.previews), err)
		}
		matches = append(matches, older...)
	}
	heading := fmt.Sprintf("Issues found: %d.%s", len(matches), caveat)
	stored, err := json.Marshal(record)
	return shirabe.ToolResult{Text: strings.Join(slices.Insert(matches, 0, heading), "\n\n"), Record: stored}, err
}

// searchRest returns previews of the matches that were not downloaded.
func (s *searcher) searchRest(ctx context.Context, local *localIssues, in searchInput) (previews []string, err error) {
	var patience time.Duration
	if in.Wait {
		patience = searchPatience
	}
	wait, ok := s.ration.take(time.Now(), patience)
	if !ok {
		return nil, fmt.Errorf("GitHub allows %d searches a minute; if an older duplicate is likely, search again with wait", s.ration.limit)
	}
	if wait > 0 {
		if err := s.wait(ctx, wait); err != nil {
			return nil, err
		}
	}
	query := in.Query
	if !local.oldest.IsZero() {
		query += " created:<=" + local.oldest.UTC().Format(time.RFC3339)
	}
	issues, _, err := s.client.Search(ctx, s.repo, query, in.Limit)
	for _, issue := range issues {
		if !local.has[issue.Number] {
			previews = append(previews, preview(issue.Describe(previewRunes)))
		}
	}
	return previews, err
}

// localIssues are the backlog and the repository's newest issues.
type localIssues struct {
	has      map[int]bool
	previews []string
	ranker   *evidence.Ranker
	// complete is set if the repository has no others. Otherwise none of those was
	// opened after oldest, unless that is zero.
	complete bool
	oldest   time.Time
}

// downloaded reads the newest issues at the first search. They are not stored with
// the run, which they would make many times larger.
func (s *searcher) downloaded(ctx context.Context) (*localIssues, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.local != nil {
		return s.local, nil
	}
	most := maxDownloads
	if s.client.Anonymous() {
		most = maxAnonymousDownloads
	}
	wanted := min(max(downloadsPerIssue*len(s.backlog.Issues), minDownloads), most)
	// What an error keeps from being listed is left to GitHub's search.
	newest, complete, _ := s.client.Newest(ctx, s.repo, wanted)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	local := &localIssues{has: map[int]bool{}, complete: complete}
	var texts []string
	add := func(number int, description string) {
		if local.has[number] {
			return
		}
		local.has[number] = true
		local.previews = append(local.previews, preview(description))
		texts = append(texts, ownWords(description))
	}
	for _, issue := range s.backlog.Issues {
		add(issue.Number, issue.Text)
	}
	for _, issue := range newest {
		add(issue.Number, issue.Describe(digestRunes))
		local.oldest = issue.Created
	}
	local.ranker = evidence.NewRanker(texts)
	s.local = local
	return local, nil
}

func preview(description string) string { return fmt.Sprintf("%.*s", previewRunes, description) }

// ownWords drops the second line of an issue's description. Its words, such as
// "open" and "comments", would match every issue.
func ownWords(description string) string {
	title, rest, _ := strings.Cut(description, "\n")
	_, body, _ := strings.Cut(rest, "\n")
	return title + "\n" + body
}
