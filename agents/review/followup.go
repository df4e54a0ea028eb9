package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// Earlier is what the reviews of a pull request's earlier pushes have left.
type Earlier struct {
	// Open holds the findings that are not yet fixed, and Withdrawn those that were
	// fixed by taking their file out of the pull request.
	Open      []Finding `json:"open,omitempty"`
	Withdrawn []Finding `json:"withdrawn,omitempty"`
	// Unchanged holds the files that need no new review, by path.
	Unchanged map[string]Digest `json:"unchanged,omitempty"`
	// Settings is a hash of what this review looks for.
	Settings string `json:"settings,omitempty"`
}

// A Digest identifies what a change does to one file. It does not depend on commits
// or line numbers, so it outlives a rebase.
type Digest struct {
	Hash string `json:"hash"`
	// Edits counts the runs of changed lines.
	Edits int `json:"edits,omitempty"`
}

// FollowUpOptions adjust [PullRequest.FollowUp]. The zero value works.
type FollowUpOptions struct {
	// Settings is any text that stands for the criteria, the model and so on. When it
	// differs from that of the last review, all the files are reviewed again.
	Settings string
	// Full has them all reviewed again in any case.
	Full bool
}

// FollowUp makes c the next review of the pull request. It adds the title, the
// description and the findings that are still open, and takes out the files whose
// changes have been reviewed already. Call it before [New].
func (p *PullRequest) FollowUp(ctx context.Context, c *Change, o FollowUpOptions) error {
	h, err := p.history(ctx)
	if err != nil {
		return err
	}
	c.Background.describe(p.opened.Title, p.opened.Body)
	c.Earlier = Earlier{Settings: hash(o.Settings, showGuidelines(topGuidelines(c.Background.Guidelines)))}
	now := digests(c.Files)
	if !o.Full && h.state.Settings == c.Earlier.Settings && !takesBack(h.state.Files, now) {
		c.setAside(h.state.Files, now)
	}

	pullFiles, err := p.client.PullFiles(ctx, p.repo, p.number)
	if err != nil {
		return err
	}
	for _, e := range h.state.Findings {
		_, wasChanged := h.state.Files[e.Path]
		isChanged := slices.ContainsFunc(pullFiles, func(f githubapi.PullFile) bool { return f.Path == e.Path })
		switch {
		case e.FixedIn != "":
		case len(pullFiles) == 0, len(c.Files) == 0 && wasChanged && !isChanged:
			// There is no code to show Claude, and none is needed.
			c.Earlier.Withdrawn = append(c.Earlier.Withdrawn, e.Finding)
		default:
			c.Earlier.Open = append(c.Earlier.Open, e.Finding)
		}
	}
	return nil
}

// topGuidelines returns those for the whole repository. The others come and go with
// the folders that a change touches.
func topGuidelines(all []Guideline) []Guideline {
	return slices.DeleteFunc(slices.Clone(all), func(g Guideline) bool { return g.Path != "AGENTS.md" && g.Path != "CLAUDE.md" })
}

// takesBack reports whether a push has undone an edit. The diff no longer shows
// that, and the edits that remain may have relied on it.
func takesBack(before, now map[string]Digest) bool {
	for path, was := range before {
		if is, stays := now[path]; !stays || is.Edits < was.Edits {
			return true
		}
	}
	return false
}

func (c *Change) setAside(before, now map[string]Digest) {
	c.Earlier.Unchanged = map[string]Digest{}
	for path, digest := range now {
		if before[path] == digest {
			c.Earlier.Unchanged[path] = digest
		}
	}
	c.Files = slices.DeleteFunc(c.Files, func(f File) bool { return before[f.Path] == now[f.Path] })
}

func digests(files []File) map[string]Digest {
	all := map[string]Digest{}
	for _, f := range files {
		digest, sum := all[f.Path], sha256.New() // A series of patches can name a file again.
		fmt.Fprintf(sum, "%s %s %q\n", digest.Hash, f.Status, f.OldPath)
		if f.Status != Deleted { // How much is shown of a deleted file depends on the others.
			for _, h := range f.Hunks {
				digest.Edits += writeEdits(sum, h, f.Status == Whole)
			}
		}
		digest.Hash = fmt.Sprintf("%x", sum.Sum(nil)[:12])
		all[f.Path] = digest
	}
	return all
}

// writeEdits writes the changed lines of a hunk, or all of them, and counts their
// runs. It adds their neighbours, since moving a line is a change too.
func writeEdits(w io.Writer, h Hunk, all bool) (edits int) {
	const neighbours = 2
	lines := slices.Collect(h.lines())
	isChanged := func(l line) bool { return l.mark != ' ' }
	for i, l := range lines {
		if isChanged(l) && (i == 0 || !isChanged(lines[i-1])) {
			edits++
		}
		if all || slices.ContainsFunc(lines[max(0, i-neighbours):min(len(lines), i+neighbours+1)], isChanged) {
			fmt.Fprintf(w, "%c%s\n", l.mark, l.text)
		}
	}
	return edits
}
