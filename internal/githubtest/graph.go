package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// isWrite reports whether a request changes something. A GraphQL query is a POST that does not.
func isWrite(r *http.Request) bool {
	if r.URL.Path != "/graphql" {
		return r.Method != http.MethodGet
	}
	body, _ := io.ReadAll(r.Body) // What is cut short is refused later.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"mutation`))
}

// graph knows the GraphQL calls by a word in each, and does not check their syntax.
func (s *Server) graph(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Query     string
		Variables struct{ ID, After string }
	}
	_ = json.NewDecoder(r.Body).Decode(&in) // Bad JSON is an unknown call.
	resolves := strings.Contains(in.Query, "resolveReviewThread")
	thread, err := strconv.ParseInt(strings.TrimPrefix(in.Variables.ID, "PRRT_"), 10, 64)
	switch {
	case strings.Contains(in.Query, "viewer"):
		fmt.Fprintf(w, `{"data":{"viewer":{"login":%q}}}`, githubapi.ActionsBot)
	case strings.Contains(in.Query, "reviewThreads"):
		s.listThreads(w, in.Variables.After)
	case resolves && !s.WritesContents:
		fmt.Fprint(w, `{"data":{"resolveReviewThread":null},"errors":[{"type":"FORBIDDEN","message":"Resource not accessible by integration"}]}`)
	case resolves && err == nil:
		s.Resolved = append(s.Resolved, thread)
		fmt.Fprintf(w, `{"data":{"resolveReviewThread":{"thread":{"id":%q}}}}`, in.Variables.ID)
	default:
		fmt.Fprint(w, `{"errors":[{"type":"NOT_FOUND","message":"Could not resolve to a node"}]}`)
	}
}

func (s *Server) listThreads(w http.ResponseWriter, after string) {
	comments := s.LineComments()
	start, _ := strconv.Atoi(after) // The first page has none.
	end := min(start+s.PageSize, len(comments))
	var nodes []string
	for _, c := range comments[start:end] {
		const node = `{"id":"PRRT_%d","isResolved":%t,"comments":{"nodes":[{"fullDatabaseId":"%[1]d"}]}}`
		nodes = append(nodes, fmt.Sprintf(node, c.ID, slices.Contains(s.Resolved, c.ID)))
	}
	const answer = `{"data":{"repository":{"pullRequest":{"reviewThreads":{"pageInfo":{"hasNextPage":%t,"endCursor":"%d"},"nodes":[%s]}}}}}`
	fmt.Fprintf(w, answer, end < len(comments), end, strings.Join(nodes, ","))
}
