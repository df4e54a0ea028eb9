package triage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/tools/github"
)

// Apply adds each entry's labels to its issue, and notes in the entry what it
// did. It removes none, creates none, and never restores one that was removed
// from that issue. It reads each issue afresh, so it is safe to repeat, and passes
// over one that has since been transferred or deleted.
//
// If any labels are named in only, it adds no others.
func (d *Digest) Apply(ctx context.Context, c github.Config, only ...string) error {
	client, repo, _, err := connect(c, d.Repo)
	if err != nil {
		return err
	}
	// GitHub would create again a label that has been deleted since the triage.
	existing, err := client.Labels(ctx, repo)
	if err != nil {
		return fmt.Errorf("labelling %s: %w", repo, err)
	}
	if len(only) > 0 {
		existing = slices.DeleteFunc(existing, func(label githubapi.Label) bool {
			return !slices.ContainsFunc(only, func(name string) bool { return strings.EqualFold(name, label.Name) })
		})
	}
	for i := range d.Issues {
		if err := d.Issues[i].apply(ctx, client, repo, existing); err != nil {
			return fmt.Errorf("labelling %s#%d: %w", repo, d.Issues[i].Number, err)
		}
	}
	return nil
}

func (e *Entry) apply(ctx context.Context, client *githubapi.Client, repo githubapi.Repo, allowed []githubapi.Label) error {
	e.Added = nil
	e.Withheld = nil
	wanted := slices.DeleteFunc(slices.Clone(e.Labels), func(name string) bool { return !has(allowed, name) })
	if len(wanted) == 0 {
		return nil
	}
	issue, err := client.Issue(ctx, repo, e.Number)
	if errors.Is(err, githubapi.ErrMoved) || githubapi.HasStatus(err, http.StatusGone) {
		return nil // the other issues can still be labelled
	}
	if err != nil {
		return err
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return has(issue.Labels, name) })
	if len(wanted) == 0 {
		return nil
	}
	events, err := client.Events(ctx, repo, e.Number)
	if err != nil {
		return err
	}
	var removed []githubapi.Label
	for _, event := range events {
		if event.Event == "unlabeled" {
			removed = append(removed, event.Label)
		}
	}
	var add []string
	for _, name := range wanted {
		if has(removed, name) {
			e.Withheld = append(e.Withheld, name)
		} else {
			add = append(add, name)
		}
	}
	if len(add) == 0 {
		return nil
	}
	if err := client.AddLabels(ctx, repo, e.Number, add); err != nil {
		return err
	}
	e.Added = add
	return nil
}

func has(labels []githubapi.Label, name string) bool {
	return slices.ContainsFunc(labels, func(l githubapi.Label) bool { return strings.EqualFold(l.Name, name) })
}
