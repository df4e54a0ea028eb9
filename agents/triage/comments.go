package triage

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

const (
	maintainerComments = 3
	maintainerRunes    = 600

	// Each discussion costs a request. These leave most of an hour's 1,000 (for a
	// workflow) or 60 (with no token) for the rest of the triage.
	maxDiscussions          = 300
	maxAnonymousDiscussions = 15
	discussionsAtOnce       = 4
)

// A discussion is what the maintainers last said on an issue.
type discussion struct {
	read  bool
	texts []string
}

// readComments returns a discussion for each issue. It stops at the first error,
// since a triage is still of use without them, and the digest says which are missing.
func readComments(ctx context.Context, client *githubapi.Client, repo githubapi.Repo, issues []githubapi.Issue) []discussion {
	left := maxDiscussions
	if client.Anonymous() {
		left = maxAnonymousDiscussions
	}
	discussions := make([]discussion, len(issues))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(discussionsAtOnce)
	for i, issue := range issues {
		if issue.Comments == 0 || left == 0 {
			continue
		}
		left--
		group.Go(func() error {
			comments, err := client.Comments(ctx, repo, issue)
			if err != nil {
				return err
			}
			discussions[i].read = true
			for _, comment := range maintainersLast(comments) {
				discussions[i].texts = append(discussions[i].texts, comment.Describe(maintainerRunes))
			}
			return nil
		})
	}
	_ = group.Wait() // An error shows as discussions that were not read.
	return discussions
}

func maintainersLast(comments []githubapi.Comment) []githubapi.Comment {
	theirs := slices.DeleteFunc(slices.Clone(comments), func(c githubapi.Comment) bool { return !c.ByMaintainer() })
	return lastOf(theirs, maintainerComments)
}

func lastOf(comments []githubapi.Comment, n int) []githubapi.Comment {
	return comments[max(len(comments)-n, 0):]
}
