package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// The reasons why a path cannot be used.
var (
	errMissing = errors.New("no such file or folder")
	errOutside = errors.New("it is outside the folders that can be read")
	errLink    = errors.New("it is a link that leads out of its folder; name its target as a folder to read")
	errSecret  = errors.New("version-control data and files that may hold secrets are never read")
	errIgnored = errors.New("files that git ignores are not read")
	errSpecial = errors.New("it is not a regular file")
	errName    = errors.New("its name has control characters or is not UTF-8; rename it")
	errChanged = errors.New("it was replaced while being opened; try again")
)

// root is a folder, or one file of a folder. Paths within it are clean, use
// slashes, and are "." for the folder itself.
type root struct {
	dir   *os.Root
	name  string // as the user gave it
	abs   string // name, made absolute
	whole string // abs, free of links
	real  string // the path of dir: whole, or the folder that holds it
	only  string // if the root is a single file, its name in dir

	outer       []outerIgnore
	ignoreFiles sync.Map // path to *ignoreFile
}

func openRoot(name, base string) (*root, error) {
	if name == "" {
		return nil, errMissing
	}
	r := &root{name: filepath.Clean(name)}
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	var err error
	r.abs, err = filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	r.real, err = filepath.EvalSymlinks(r.abs)
	if err != nil {
		return nil, err
	}
	r.whole = r.real
	info, err := os.Stat(r.real)
	switch {
	case err != nil:
		return nil, err
	case secret.IsFolder(info.Name()), !info.IsDir() && secret.IsFile(info.Name()):
		return nil, errSecret
	case info.Mode().IsRegular():
		r.real, r.only = filepath.Dir(r.real), filepath.Base(r.real)
	case info.IsDir():
		r.outer = findOuterIgnores(r.real)
	default:
		return nil, errSpecial
	}
	r.dir, err = os.OpenRoot(r.real)
	return r, err
}

// location is what Claude and the reader of a report call the file at p.
func (r *root) location(p string) string {
	if r.only != "" {
		return filepath.ToSlash(r.name)
	}
	return filepath.ToSlash(filepath.Join(r.name, p))
}

// within returns the path in r that a location or an absolute path stands for.
func (r *root) within(location string) (string, bool) {
	for _, base := range [...]string{r.name, r.abs, r.whole} {
		if p, ok := inside(base, location); ok && (r.only == "" || p == ".") {
			return path.Join(r.only, p), true
		}
	}
	return "", false
}

// inside returns the path of target in base, if it is in base or is base.
func inside(base, target string) (string, bool) {
	p, err := filepath.Rel(base, target)
	return filepath.ToSlash(p), err == nil && filepath.IsLocal(p)
}

// entry is a file or folder that may be shown. Its path has no link in it.
type entry struct {
	// root is nil for what is stored by a server, and stored is then set for a file.
	root   *root
	path   string
	info   fs.FileInfo
	stored *stored.File
}

func (e entry) location() string {
	if e.root == nil {
		return e.path
	}
	return e.root.location(e.path)
}

func (e entry) realPath() string { return filepath.Join(e.root.real, e.path) }

// indexName is what the index and the caches know a file by.
func (e entry) indexName() string {
	if e.stored != nil {
		return e.stored.Key.String()
	}
	return e.realPath()
}

// source returns one with no text, which stands for the file.
func (e entry) source() shirabe.Source {
	source := shirabe.Source{Location: e.location()}
	if e.stored != nil {
		source.Version = e.stored.Version
	}
	return source
}

// find is the one way from a path to an entry. It checks each step of the path
// and, if one is a link, each step of the path that the link leads to.
func (r *root) find(p string) (entry, error) {
	e, err := r.findDirect(p)
	if err != nil || e.info.Mode()&fs.ModeSymlink == 0 {
		return e, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(r.real, p))
	if err != nil {
		return entry{}, errLink // whether something exists outside is not told either
	}
	p, ok := inside(r.real, target)
	if !ok || r.only != "" {
		return entry{}, errLink
	}
	return r.findDirect(p)
}

// findDirect stops at the first link in p, and returns that.
func (r *root) findDirect(p string) (entry, error) {
	if p == "." || r.only != "" {
		info, err := r.dir.Lstat(p)
		return entry{root: r, path: p, info: info}, cause(err)
	}
	rules, err := r.outerRules()
	if err != nil {
		return entry{}, err
	}
	e := entry{root: r, path: "."}
	for name := range strings.SplitSeq(p, "/") {
		// The name is judged first, so that a refusal does not tell what exists.
		if err := r.checkName(path.Join(e.path, name), true); err != nil {
			return entry{}, err
		}
		rules, err = r.withRulesOf(rules, e.path)
		if err != nil {
			return entry{}, err
		}
		e.path = path.Join(e.path, name)
		e.info, err = r.dir.Lstat(e.path)
		if err != nil {
			return entry{}, cause(err)
		}
		if e.info.Mode().IsRegular() {
			if err := r.checkName(e.path, false); err != nil {
				return entry{}, err
			}
		}
		if rules.ignore(e.path, e.info.IsDir()) {
			return entry{}, errIgnored
		}
		if e.info.Mode()&fs.ModeSymlink != 0 {
			break
		}
	}
	return e, nil
}

// open opens the very file or folder that was checked, and never waits on a
// pipe or a device.
func (e entry) open() (*os.File, error) {
	if !e.info.Mode().IsRegular() && !e.info.IsDir() {
		return nil, errSpecial
	}
	file, err := e.root.dir.OpenFile(e.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !os.SameFile(info, e.info) || info.Mode().Type() != e.info.Mode().Type() {
		_ = file.Close() // nothing was written
		return nil, errChanged
	}
	return file, nil
}

// cause drops the operation and the real path from an error of the file system.
func cause(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return errMissing
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
