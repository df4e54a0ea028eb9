package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// FromGit reads what has changed since the current branch left base: its commits,
// and edits to tracked files that are not yet committed. Paths, if any, narrow
// that. A base that cannot be used matches [shirabe.ErrInvalid].
func FromGit(ctx context.Context, base string, paths []string, o Options) (*Change, error) {
	top, err := repoTop(ctx, o.Dir)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, shirabe.Invalid("comparing with a base needs git and a repository: %w", err)
	}
	fork, err := mergeBase(ctx, top, base)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if len(paths) > 0 {
		if _, err := gitOutput(ctx, o.Dir, append([]string{"ls-files", "--error-unmatch", "--with-tree=" + fork, "--"}, paths...)...); err != nil {
			return nil, shirabe.Invalid("%w", err)
		}
	}
	c, err := gitDiff(ctx, top, o, append([]string{fork, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	c.Name = "the changes since " + base
	c.Readable = []string{top}
	c.Background, err = gitBackground(ctx, top, base, "HEAD", c.Files)
	if err != nil {
		return nil, err
	}
	untracked, err := gitOutput(ctx, o.Dir, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory", "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	c.Untracked = strings.FieldsFunc(untracked, func(r rune) bool { return r == 0 })
	return c, nil
}

// gitDiff reads the output of git diff with these arguments.
func gitDiff(ctx context.Context, top string, o Options, args ...string) (*Change, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Each option overrides a setting that would run a program or change the format.
	cmd, stderr := git(ctx, o.Dir, append([]string{
		"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
		"--submodule=short", "--ignore-submodules=dirty", "--find-renames", "--unified=8",
	}, args...)...)
	diff, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	c, readErr := readDiff(diff, top, o)
	if readErr != nil {
		stop()
	}
	if err := cmd.Wait(); err != nil || readErr != nil {
		return nil, cmp.Or(readErr, ctx.Err(), gitError(err, stderr))
	}
	return c, nil
}

// hasCommit reports whether the repository at dir has a commit of that name.
func hasCommit(ctx context.Context, dir, name string) bool {
	_, err := gitOutput(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return err == nil
}

func mergeBase(ctx context.Context, dir, base string) (string, error) {
	if base == "" || strings.HasPrefix(base, "-") {
		return "", shirabe.Invalid("%q is not a branch, tag or commit", base)
	}
	commit, unknown := gitOutput(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", base+"^{commit}")
	if unknown == nil {
		if fork, err := gitOutput(ctx, dir, "merge-base", commit, "HEAD"); err == nil {
			return fork, nil
		}
	}
	if shallow, _ := gitOutput(ctx, dir, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", shirabe.Invalid("this clone is shallow, and lacks the commit where the branch left %s; "+
			"run `git fetch --unshallow` and fetch that branch, or set `fetch-depth: 0` on actions/checkout", base)
	}
	if unknown != nil {
		return "", shirabe.Invalid("there is no branch, tag or commit %q; fetch it, or name it as origin/BRANCH", base)
	}
	return "", shirabe.Invalid("HEAD has no history in common with %s; name the branch that it began from", base)
}

func repoTop(ctx context.Context, dir string) (string, error) {
	top, err := gitOutput(ctx, dir, "rev-parse", "--show-toplevel")
	return filepath.FromSlash(top), err
}

func git(ctx context.Context, dir string, args ...string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	cmd = exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"}, args...)...)
	stderr = new(bytes.Buffer)
	cmd.Dir, cmd.Stderr = dir, stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GITHUB_TOKEN=") || strings.HasPrefix(v, "ANTHROPIC_")
	})
	return cmd, stderr
}

func gitOutput(ctx context.Context, dir string, args ...string) (string, error) {
	cmd, stderr := git(ctx, dir, args...)
	out, err := cmd.Output()
	if err != nil {
		return "", gitError(err, stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func gitError(err error, stderr *bytes.Buffer) error {
	if _, ran := errors.AsType[*exec.ExitError](err); ran && stderr.Len() > 0 {
		return fmt.Errorf("git: %.500s", bytes.TrimSpace(stderr.Bytes()))
	}
	return fmt.Errorf("git: %w", err)
}
