package review

import (
	"context"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/tools/github"
)

// PullRequest is a pull request to post a report on.
type PullRequest struct {
	client *githubapi.Client
	repo   githubapi.Repo
	number int
	// opened is the pull request as it was before the review.
	opened githubapi.Pull
}

// OpenPullRequest finds OWNER/REPO#N. Call it before the review, so that a wrong
// name or token costs nothing.
func OpenPullRequest(ctx context.Context, c github.Config, ref string) (*PullRequest, error) {
	if strings.TrimSpace(c.Token) == "" {
		return nil, shirabe.Invalid("posting a review needs a token; set GITHUB_TOKEN")
	}
	return findPull(ctx, c, ref)
}

func findPull(ctx context.Context, c github.Config, ref string) (*PullRequest, error) {
	repo, number, err := githubapi.ParseRef(ref)
	if err != nil {
		return nil, err
	}
	if number == 0 {
		return nil, shirabe.Invalid("%s has no number; name the pull request as %s#N", ref, repo)
	}
	p := &PullRequest{repo: repo, number: number}
	p.client, err = githubapi.New(githubapi.Config(c))
	if err != nil {
		return nil, err
	}
	p.opened, err = p.client.Pull(ctx, repo, number)
	if err != nil {
		return nil, fmt.Errorf("pull request %s: %w", p.name(), err)
	}
	return p, nil
}

func (p *PullRequest) name() string { return fmt.Sprintf("%s#%d", p.repo, p.number) }

// FromPull reads the pull request OWNER/REPO#N, with its title, description and
// commit messages. Claude reads the files of its latest commit, whatever is checked
// out. They come from the current repository if that has the commits, and otherwise
// from [Config.GitHub]. A public repository needs no token.
func FromPull(ctx context.Context, cfg github.Config, ref string, o Options) (*Change, error) {
	p, err := findPull(ctx, cfg, ref)
	if err != nil {
		return nil, err
	}
	base, head := p.opened.Base.SHA, p.opened.Head.SHA
	if !isCommitID(base) || !isCommitID(head) {
		return nil, fmt.Errorf("GitHub named no commits for %s; check GITHUB_API_URL", p.name())
	}
	var c *Change
	if fork := listCommits(ctx, o.Dir, "merge-base", base, head); len(fork) == 1 {
		c, err = p.readFromClone(ctx, fork[0], o)
	} else {
		c, err = p.readFromGitHub(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	c.Name = "pull request " + p.name()
	c.Commit = head
	c.Background.describe(p.opened.Title, p.opened.Body)
	return c, nil
}

func (p *PullRequest) readFromClone(ctx context.Context, fork string, o Options) (*Change, error) {
	top, err := repoTop(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	c, err := gitDiff(ctx, top, o, fork, p.opened.Head.SHA, "--")
	if err != nil {
		return nil, err
	}
	c.Background, err = gitBackground(ctx, top, p.opened.Base.SHA, p.opened.Head.SHA, c.Files)
	return c, err
}

func (p *PullRequest) readFromGitHub(ctx context.Context, o Options) (*Change, error) {
	files, err := p.client.PullFiles(ctx, p.repo, p.number)
	if err != nil {
		return nil, err
	}
	now, err := p.client.Pull(ctx, p.repo, p.number)
	if err != nil {
		return nil, err
	}
	if now.Head != p.opened.Head {
		return nil, fmt.Errorf("%s got a push while it was being read; try again", p.name())
	}
	if len(files) < now.Files {
		return nil, shirabe.Invalid("GitHub lists only %d of the %d files of %s; fetch both branches, and review it in that clone", len(files), now.Files, p.name())
	}
	b, err := newBuilder("", "", o)
	if err != nil {
		return nil, err
	}
	b.Repo = string(p.repo)
	for _, f := range files {
		if err := b.addPullFile(f); err != nil {
			return nil, err
		}
	}
	b.Background, err = p.background(ctx, b.Files)
	if err != nil {
		return nil, err
	}
	return b.finish()
}

func (b *builder) addPullFile(pulled githubapi.PullFile) error {
	f := fileOf(pulled)
	if len(f.Hunks) > 0 || pulled.Changes == 0 {
		return b.addChanged(f)
	}
	// GitHub has left the diff out.
	f.Abridged = true
	isWanted := b.outOfScope(f.Path) == "" && unwantedName(f.Path) == ""
	if isWanted && f.Status != Deleted {
		b.skip(f.Path, noPatch)
	}
	if isWanted && f.Status != Deleted && f.Status != Renamed {
		return nil
	}
	return b.addChanged(f)
}

// fileOf reads a file of GitHub's diff. A patch that cannot be read gives no hunks.
func fileOf(pulled githubapi.PullFile) File {
	f := File{Path: pulled.Path, OldPath: pulled.OldPath, Status: Modified}
	switch pulled.Status {
	case "added", "copied":
		f.Status = Added
	case "removed":
		f.Status = Deleted
	case "renamed":
		f.Status = Renamed
	}
	if parsed, err := parseDiff("--- f\n+++ f\n" + pulled.Patch); err == nil {
		f.Hunks = parsed[0].Hunks
	}
	return f
}

func (p *PullRequest) background(ctx context.Context, files []File) (b Background, err error) {
	messages, err := p.client.PullMessages(ctx, p.repo, p.number)
	if err != nil {
		return b, err
	}
	b.Commits = cleanMessages(messages)
	paths, texts := guidelinePaths(files), map[string]string{}
	for _, path := range paths {
		data, err := p.client.FileAt(ctx, p.repo, p.opened.Base.SHA, path)
		if err != nil {
			return b, err
		}
		texts[path] = string(data)
	}
	b.Guidelines = chooseGuidelines(paths, texts)
	return b, nil
}
