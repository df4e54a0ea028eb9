package files

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
)

// Unignored returns the paths of all that is under dir, but for folders, .git
// and what .gitignore files hide. It needs neither git nor a repository. Secret
// names and links are among them, for the caller to judge.
func Unignored(ctx context.Context, dir string) (paths []string, err error) {
	r, err := openRoot(dir, "")
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", dir, cause(err))
	}
	defer r.dir.Close()
	outer, err := r.outerRules()
	if err != nil {
		return nil, err
	}
	inForce := map[string]rules{".": outer} // by folder
	err = fs.WalkDir(r.dir.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		above := inForce[path.Dir(name)]
		hidden := name != "." && (e.Name() == ".git" || above.ignore(name, e.IsDir()))
		switch {
		case hidden && e.IsDir():
			return fs.SkipDir
		case e.IsDir():
			inForce[name], err = r.withRulesOf(above, name)
			if err != nil {
				return err
			}
		case !hidden:
			paths = append(paths, filepath.Join(dir, name))
		}
		return ctx.Err()
	})
	return paths, err
}
