package githubtest

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

const (
	maxBody = 65536
	// maxComments is about where users report that a review meets a secondary limit.
	maxComments = 40
)

// Pulls is what every pull request of the fake has.
type Pulls struct {
	// Head and Base are its commits, and Messages those of the commits between them.
	Head, Base string
	Messages   []string
	// Files is its diff, and Reviews what was posted on it.
	Files   []githubapi.PullFile
	Reviews []Review
	// Trees holds the text of the repository's files, by commit and path.
	Trees map[string]map[string]string
	// Resolved holds the ids of the comments whose threads are resolved.
	Resolved []int64
	// WritesContents gives the token contents: write, which resolving a thread needs.
	WritesContents bool
	// PendingReview says that the token's account has begun a review.
	PendingReview bool
	// Throttled is how many of the next reviews are refused as coming too fast.
	Throttled int
}

// Review is a posted review and its author.
type Review struct {
	githubapi.Review
	User githubapi.User
}

func actionsBot() githubapi.User { return githubapi.User{Login: githubapi.ActionsBot, Type: "Bot"} }

func (s *Server) routePulls(mux *http.ServeMux) {
	s.Head, s.Base = strings.Repeat("a", 40), strings.Repeat("b", 40)
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /pulls/{n}":             s.withIssue(s.getPull),
		"GET /pulls/{n}/files":       func(w http.ResponseWriter, r *http.Request) { page(s, w, r, s.Files) },
		"GET /pulls/{n}/commits":     s.listCommits,
		"GET /pulls/{n}/reviews":     s.listReviews,
		"GET /pulls/{n}/comments":    func(w http.ResponseWriter, r *http.Request) { page(s, w, r, s.LineComments()) },
		"POST /pulls/{n}/reviews":    s.postReview,
		"POST /issues/{n}/comments":  s.addComment,
		"PATCH /issues/comments/{n}": s.editComment,
		"GET /contents/{path...}":    s.getFile,
		"GET /tarball/{commit}": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/codeload/"+r.PathValue("commit"), http.StatusFound)
		},
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /repos/"+Repo, 1), handler)
	}
	mux.HandleFunc("GET /codeload/{commit}", s.download)
	mux.HandleFunc("POST /graphql", s.graph)
}

func (s *Server) getPull(w http.ResponseWriter, r *http.Request, issue *githubapi.Issue) {
	if issue.PullRequest == nil {
		Fail(http.StatusNotFound, "Not Found")(w, r)
		return
	}
	reply(w, githubapi.Pull{
		Title: issue.Title, Body: issue.Body, Files: len(s.Files),
		Head: githubapi.Branch{SHA: s.Head}, Base: githubapi.Branch{SHA: s.Base},
	})
}

func (s *Server) listCommits(w http.ResponseWriter, r *http.Request) {
	var commits []map[string]map[string]string
	for _, message := range s.Messages {
		commits = append(commits, map[string]map[string]string{"commit": {"message": message}})
	}
	page(s, w, r, commits)
}

func (s *Server) getFile(w http.ResponseWriter, r *http.Request) {
	text, found := s.Trees[r.URL.Query().Get("ref")][r.PathValue("path")]
	if !found {
		Fail(http.StatusNotFound, "Not Found")(w, r)
		return
	}
	reply(w, map[string]string{"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(text)) + "\n"})
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	tree, found := s.Trees[r.PathValue("commit")]
	if !found {
		Fail(http.StatusNotFound, "Not Found")(w, r)
		return
	}
	zipped := gzip.NewWriter(w)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		// A client that has gone needs no answer.
		_ = archive.WriteHeader(&tar.Header{Name: "acme-shop-0000000/" + path, Size: int64(len(tree[path])), Mode: 0o644})
		_, _ = archive.Write([]byte(tree[path]))
	}
}

func (s *Server) listReviews(w http.ResponseWriter, r *http.Request) {
	var summaries []githubapi.Comment
	for _, review := range s.Reviews {
		summaries = append(summaries, githubapi.Comment{Body: review.Body, User: review.User})
	}
	page(s, w, r, summaries)
}

// LineComments returns the comments of all the reviews. Their ids count from 1.
func (s *Server) LineComments() (comments []githubapi.Comment) {
	for _, review := range s.Reviews {
		for _, c := range review.Comments {
			id := int64(len(comments) + 1)
			url := fmt.Sprintf("https://github.com/%s/pull/1#discussion_r%d", Repo, id)
			comments = append(comments, githubapi.Comment{ID: id, URL: url, Body: c.Body, User: review.User})
		}
	}
	return comments
}

// refuse answers with the status 422, which GitHub gives for several reasons.
func refuse[T any](w http.ResponseWriter, reason T) {
	w.WriteHeader(http.StatusUnprocessableEntity)
	reply(w, struct {
		Message string `json:"message"`
		Errors  []T    `json:"errors"`
	}{"Unprocessable Entity", []T{reason}})
}

// postReview refuses the whole review over one bad comment, as GitHub does.
func (s *Server) postReview(w http.ResponseWriter, r *http.Request) {
	var in githubapi.Review
	err := json.NewDecoder(r.Body).Decode(&in)
	fault := bodyFault(in.Body)
	for _, c := range in.Comments {
		fault = cmp.Or(fault, bodyFault(c.Body), s.placeFault(c))
	}
	switch {
	case err != nil:
		Fail(http.StatusBadRequest, "Problems parsing JSON")(w, r)
	case s.Throttled > 0:
		s.Throttled--
		refuse(w, "was submitted too quickly")
	case len(in.Comments) > maxComments:
		refuse(w, map[string]string{"resource": "PullRequestReview", "code": "abuse"})
	case s.PendingReview:
		refuse(w, "User can only have one pending review per pull request")
	case fault != "":
		refuse(w, fault)
	default:
		s.Reviews = append(s.Reviews, Review{in, actionsBot()})
		reply(w, map[string]int{"id": len(s.Reviews)})
	}
}

func bodyFault(body string) string {
	switch {
	case body == "":
		return "Body can't be blank"
	case utf8.RuneCountInString(body) > maxBody:
		return "Body is too long (maximum is 65536 characters)"
	}
	return ""
}

func (s *Server) placeFault(c githubapi.LineComment) string {
	hunk := s.hunkOf(c.Path, c.Line)
	switch {
	case hunk == "" || c.Side != "RIGHT":
		return "Pull request review thread line must be part of the diff"
	case c.StartLine == 0:
		return ""
	case c.StartLine >= c.Line:
		return "Pull request review thread start line must precede the end line."
	case c.StartSide != "RIGHT" || s.hunkOf(c.Path, c.StartLine) != hunk:
		return "Pull request review thread start line must be part of the same hunk as the line."
	}
	return ""
}

// hunkOf returns the header of the hunk that has a line of the new version, if one does.
func (s *Server) hunkOf(path string, number int) string {
	for _, file := range s.Files {
		for line := range strings.Lines(file.Patch) {
			words := strings.Fields(line)
			if file.Path != path || !strings.HasPrefix(line, "@@ ") || len(words) < 3 {
				continue
			}
			from, length, _ := strings.Cut(words[2], ",")
			start, _ := strconv.Atoi(from) // A bad header holds no line.
			count, _ := strconv.Atoi(cmp.Or(length, "1"))
			if start <= number && number < start+count {
				return line
			}
		}
	}
	return ""
}

// readComment returns the text of a comment, or refuses it.
func readComment(w http.ResponseWriter, r *http.Request) (body string, ok bool) {
	var in githubapi.Comment
	_ = json.NewDecoder(r.Body).Decode(&in) // Bad JSON leaves the body blank.
	if fault := bodyFault(in.Body); fault != "" {
		refuse(w, fault)
		return "", false
	}
	return in.Body, true
}

func (s *Server) addComment(w http.ResponseWriter, r *http.Request) {
	body, ok := readComment(w, r)
	if !ok {
		return
	}
	n := number(r)
	id := int64(n*1_000_000 + len(s.Comments[n]))
	url := fmt.Sprintf("https://github.com/%s/pull/%d#issuecomment-%d", Repo, n, id)
	comment := githubapi.Comment{ID: id, URL: url, Body: body, User: actionsBot()}
	s.Comments[n] = append(s.Comments[n], comment)
	reply(w, comment)
}

func (s *Server) editComment(w http.ResponseWriter, r *http.Request) {
	body, ok := readComment(w, r)
	if !ok {
		return
	}
	for _, comments := range s.Comments {
		for i := range comments {
			if comments[i].ID == int64(number(r)) {
				comments[i].Body = body
				reply(w, comments[i])
				return
			}
		}
	}
	Fail(http.StatusNotFound, "Not Found")(w, r)
}
