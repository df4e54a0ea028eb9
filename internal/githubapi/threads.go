package githubapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// This file has the calls that only GitHub's GraphQL API offers.

// Thread is the discussion under a comment on a line.
type Thread struct {
	ID       string
	Resolved bool
	// CommentID is the [Comment.ID] of its first comment.
	CommentID int64
}

type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	ID     string `json:"id,omitempty"`
}

type graphRequest struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

// A graphAnswer comes with the status 200 even if the call failed.
type graphAnswer struct {
	Data   json.RawMessage
	Errors []struct{ Type, Message string }
}

func (a graphAnswer) err() error {
	if len(a.Errors) == 0 {
		return nil
	}
	first := a.Errors[0]
	if first.Type == "FORBIDDEN" || first.Type == "INSUFFICIENT_SCOPES" {
		return &statusError{status: http.StatusForbidden, message: fmt.Sprintf("%.300s", first.Message)}
	}
	return fmt.Errorf("GitHub answered: %.300s", first.Message)
}

// graphAddress is beside the REST API: on GitHub Enterprise Server, /api/graphql for /api/v3.
func (c *Client) graphAddress() string {
	return strings.TrimSuffix(c.base.String(), "/v3") + "/graphql"
}

func (c *Client) query(ctx context.Context, query string, v variables) (json.RawMessage, error) {
	body, err := json.Marshal(graphRequest{query, v})
	if err != nil {
		return nil, err
	}
	var answer graphAnswer
	if _, err := c.do(ctx, http.MethodPost, c.graphAddress(), body, &answer); err != nil {
		return nil, err
	}
	return answer.Data, answer.err()
}

// Threads returns the threads of a pull request.
func (c *Client) Threads(ctx context.Context, repo Repo, number int) (threads []Thread, err error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
			}
		} }
	}`
	v := variables{Number: number}
	v.Owner, v.Name, _ = strings.Cut(string(repo), "/")
	for range maxPages {
		data, err := c.query(ctx, query, v)
		if err != nil {
			return nil, err
		}
		page := gjson.GetBytes(data, "repository.pullRequest.reviewThreads")
		for _, node := range page.Get("nodes").Array() {
			threads = append(threads, Thread{
				ID:        node.Get("id").Str,
				Resolved:  node.Get("isResolved").Bool(),
				CommentID: node.Get("comments.nodes.0.fullDatabaseId").Int(),
			})
		}
		if !page.Get("pageInfo.hasNextPage").Bool() {
			break
		}
		v.After = page.Get("pageInfo.endCursor").Str
	}
	return threads, nil
}

// Resolve marks a thread as resolved. A token without contents: write gets the status 403.
func (c *Client) Resolve(ctx context.Context, thread Thread) error {
	const mutation = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }`
	var answer graphAnswer
	if err := c.write(ctx, http.MethodPost, c.graphAddress(), graphRequest{mutation, variables{ID: thread.ID}}, &answer); err != nil {
		return err
	}
	return answer.err()
}
