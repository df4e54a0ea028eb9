package review

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/tools/github"
)

// A copy of a repository holds at most so many bytes and files.
const (
	maxCopyBytes = 2 << 30
	maxCopyFiles = 500_000
)

// A snapshot is the folder in which Claude reads the code around a change. It is
// the change's own, or else a temporary copy of its commit.
type snapshot struct {
	// dir is empty if Claude may read no whole folder.
	dir    string
	change *Change
	github github.Config

	mu     sync.Mutex
	filled bool
}

func newSnapshot(c *Change, cfg github.Config) (*snapshot, error) {
	s := &snapshot{change: c, github: cfg}
	if c.Commit == "" {
		s.filled = true
		if slices.Equal(c.Readable, []string{c.Dir}) {
			s.dir = c.Dir
		}
		return s, nil
	}
	if !isCommitID(c.Commit) {
		return nil, shirabe.Invalid("Change.Commit is %.80q, which is not a commit's hash", c.Commit)
	}
	dir, err := os.MkdirTemp("", "shirabe-review-")
	if err != nil {
		return nil, err
	}
	s.dir, err = filepath.EvalSymlinks(dir)
	return s, err
}

func (s *snapshot) remove() error {
	if s.change.Commit == "" {
		return nil
	}
	return os.RemoveAll(s.dir)
}

// fillFirst adds to hooks, so that the copy is made under the run's context and
// before anything is paid for. A resumed run can begin with a tool.
func (s *snapshot) fillFirst(hooks shirabe.Hooks) shirabe.Hooks {
	own := hooks
	own.BeforeRequest = func(ctx context.Context, r shirabe.Request) error {
		if err := s.fill(ctx); err != nil || hooks.BeforeRequest == nil {
			return err
		}
		return hooks.BeforeRequest(ctx, r)
	}
	own.BeforeTool = func(ctx context.Context, call *shirabe.Call) error {
		if err := s.fill(ctx); err != nil || hooks.BeforeTool == nil {
			return err
		}
		return hooks.BeforeTool(ctx, call)
	}
	return own
}

// fill makes the copy, unless that is done or none is needed.
func (s *snapshot) fill(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filled {
		return nil
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	c, w := s.change, &copier{root: root}
	if c.Repo != "" {
		err = w.download(ctx, s.github, c.Repo, c.Commit)
	} else {
		err = w.checkOut(ctx, c.Dir, c.Commit)
	}
	if err == nil && c.Unapplied {
		err = w.apply(c.Files)
	}
	if err != nil {
		return fmt.Errorf("reading the files of commit %.12s: %w", c.Commit, err)
	}
	s.filled = true
	return nil
}

// A copier writes the files of a commit, which a stranger may have made. It writes
// only plain files that cannot be run, and only under its root.
type copier struct {
	root  *os.Root
	files int
	bytes int64
}

func (w *copier) write(path string, size int64, content io.Reader) error {
	inGit := slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
	if size > maxFile || !filepath.IsLocal(path) || inGit || secret.IsFile(path) {
		return nil
	}
	w.files++
	w.bytes += size
	if w.files > maxCopyFiles || w.bytes > maxCopyBytes {
		return fmt.Errorf("it has over %d files or %d GiB; check it out, and use --base", maxCopyFiles, maxCopyBytes>>30)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if err := w.root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return w.root.WriteFile(path, data, 0o600)
}

func (w *copier) checkOut(ctx context.Context, dir, commit string) error {
	tree, err := gitOutput(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	var paths, blobs []string
	for entry := range strings.SplitSeq(tree, "\x00") {
		header, path, _ := strings.Cut(entry, "\t")
		// The header is the mode, the type and the hash. Links have other modes.
		if words := strings.Fields(header); len(words) == 3 && strings.HasPrefix(words[0], "100") {
			paths = append(paths, path)
			blobs = append(blobs, words[2])
		}
	}
	return readObjects(ctx, dir, blobs, func(i int, content *io.LimitedReader) error {
		return w.write(paths[i], content.N, content)
	})
}

func (w *copier) download(ctx context.Context, cfg github.Config, name, commit string) error {
	repo, _, err := githubapi.ParseRef(name)
	if err != nil {
		return err
	}
	client, err := githubapi.New(githubapi.Config(cfg))
	if err != nil {
		return err
	}
	body, err := client.Tarball(ctx, repo, commit)
	if err != nil {
		return err
	}
	defer body.Close()
	unzipped, err := gzip.NewReader(body)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		_, path, _ := strings.Cut(header.Name, "/") // All is in a folder named for the commit.
		if err := w.write(path, header.Size, archive); err != nil {
			return err
		}
	}
}

// apply makes the changes to the copy. Files that were skipped stay as they were.
func (w *copier) apply(files []File) error {
	for _, f := range files {
		from := cmp.Or(f.OldPath, f.Path)
		if f.isLink || !filepath.IsLocal(from) {
			continue
		}
		before, err := w.root.ReadFile(from)
		isMissing := errors.Is(err, fs.ErrNotExist)
		if err != nil && !isMissing {
			return err
		}
		if !isMissing && (f.Status == Deleted || f.Status == Renamed) {
			if err := w.root.Remove(from); err != nil {
				return err
			}
		}
		if f.Status == Deleted || isMissing && f.Status != Added {
			continue
		}
		// The hunks were compared before they were masked, so they need not fit now.
		after, _ := apply(f.Hunks, string(before))
		if err := w.write(f.Path, int64(len(after)), strings.NewReader(after)); err != nil {
			return err
		}
	}
	return nil
}
