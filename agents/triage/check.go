package triage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// maxDuplicates bounds the calls to GitHub that one entry can cause.
const maxDuplicates = 5

type answer struct {
	Issues []opinion `json:"issues"`
}

// opinion is what Claude says of an issue, before it is checked.
type opinion struct {
	Number     int      `json:"number"`
	Summary    string   `json:"summary"`
	Priority   Priority `json:"priority"`
	Labels     []string `json:"labels"`
	Duplicates []int    `json:"duplicates" jsonschema:"the numbers of likely duplicates, best first"`
}

func (a answer) on(number int) (opinion, bool) {
	i := slices.IndexFunc(a.Issues, func(o opinion) bool { return o.Number == number })
	if i < 0 {
		return opinion{}, false
	}
	return a.Issues[i], true
}

// candidates are the duplicates that are worth looking up.
func (o opinion) candidates() (numbers []int) {
	for _, n := range o.Duplicates {
		if n != o.Number && n > 0 && !slices.Contains(numbers, n) && len(numbers) < maxDuplicates {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

type checker struct {
	backlog *Backlog
	split   [][]Issue
	client  *githubapi.Client
	repo    githubapi.Repo
}

// check looks up each duplicate, and asks once for any issue that has no entry.
// A wrong label or duplicate is not worth a request: the digest drops it.
func (c checker) check(ctx context.Context, part int, res *shirabe.Result) (v shirabe.Verdict, err error) {
	var a answer
	if err := res.Decode(&a); err != nil {
		return v, err
	}
	var missing []string
	for _, issue := range c.split[part] {
		o, ok := a.on(issue.Number)
		if !ok {
			missing = append(missing, reference(issue.Number))
		}
		for _, n := range o.candidates() {
			if checkOf(v.Checks, n).Status == "" {
				v.Checks = append(v.Checks, c.lookUp(ctx, n))
			}
		}
	}
	if len(missing) > 0 {
		v.Repair = "There is no entry for " + strings.Join(missing, ", ") + ". Give the whole answer again, with one for every issue."
	}
	return v, nil
}

func (c checker) lookUp(ctx context.Context, number int) shirabe.Check {
	check := shirabe.Check{Kind: shirabe.CheckLink, Text: reference(number), Status: shirabe.Found}
	if i := slices.IndexFunc(c.backlog.Issues, func(i Issue) bool { return i.Number == number }); i >= 0 {
		check.Source = c.backlog.Issues[i].URL
		return check
	}
	issue, err := c.client.Issue(ctx, c.repo, number)
	check.Source = issue.URL
	switch {
	case githubapi.HasStatus(err, http.StatusNotFound, http.StatusGone), errors.Is(err, githubapi.ErrMoved):
		check.Status = shirabe.NotFound
		check.Why = "no_issue"
	case err != nil:
		check.Status = shirabe.Unchecked
		check.Why = "unreachable"
	case issue.PullRequest != nil:
		check.Status = shirabe.NotFound
		check.Why = "pull_request"
	}
	return check
}

func reference(number int) string { return fmt.Sprintf("#%d", number) }

func checkOf(checks []shirabe.Check, number int) shirabe.Check {
	if i := slices.IndexFunc(checks, func(c shirabe.Check) bool { return c.Text == reference(number) }); i >= 0 {
		return checks[i]
	}
	return shirabe.Check{}
}
