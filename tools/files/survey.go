package files

import (
	"context"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
	"github.com/shirabe-agent/shirabe/internal/coverage"
)

// inPart begins the problem of a file whose other pages are searched.
const inPart = coverage.InPart

// Summary says what a search covers.
type Summary struct {
	// Files counts the files whose text is searched.
	Files int
	// Skipped lists, by path, those that could not be read, or not all of. It leaves
	// out secret and ignored files, whose names are not shown either.
	Skipped []Skip
	// Pending counts the files that have yet to be indexed. It is zero after [Folder.Index].
	Pending int
	// Masked lists the files in which keys, tokens or passwords were masked.
	Masked []string
}

// Skip is a file or folder that is not searched, and why.
type Skip struct{ Path, Reason string }

// A survey compares some files with the index.
type survey struct {
	files []surveyed
	// skipped is what was not even opened, such as a link that leads out.
	skipped []Skip
	// others names the documents of the index that are not among the files.
	others []string
}

type surveyed struct {
	entry
	// state is of no use while the file is pending.
	state   index.State
	pending bool
}

// A scope is the files that a search covers.
type scope struct {
	// files are found by walking the roots, if this is the whole folder.
	whole bool
	files []entry
}

// scopeOf takes a path as [Folder.match] does.
func (f *Folder) scopeOf(ctx context.Context, path string) (scope, error) {
	if f.isWhole(path) {
		return scope{whole: true}, nil
	}
	files, err := f.match(ctx, path)
	switch {
	case ctx.Err() != nil:
		return scope{}, ctx.Err()
	case err != nil:
		return scope{}, shirabe.Invalid("%w", err)
	case len(files) == 0:
		return scope{}, noMatch(path)
	}
	return scope{files: files}, nil
}

func noMatch(path string) error {
	return shirabe.Invalid("no file is in or matches %.200q; list_files shows the paths", path)
}

// isWhole reports whether a path stands for all the files.
func (f *Folder) isWhole(path string) bool {
	if path == "" || path == "." {
		return true
	}
	e, err := f.tree.resolve(path)
	return err == nil && e.path == "." && len(f.roots) <= 1
}

func (f *Folder) survey(ctx context.Context, x *index.Index, within scope) (*survey, error) {
	s := new(survey)
	// states is left with the documents that are not among the files. Those of a shared
	// index belong to other folders, so it stays empty.
	var states map[string]index.State
	if f.shared == nil {
		var err error
		states, err = x.States()
		if err != nil {
			return nil, err
		}
	}
	add := func(e entry) {
		name := e.indexName()
		state := states[name]
		if f.shared != nil {
			state = f.shared.indexed.state(x, name)
		}
		s.files = append(s.files, surveyed{e, state, !sameStamp(state.Stamp, f.stamp(e))})
		delete(states, name)
	}
	if !within.whole {
		for _, e := range within.files {
			add(e)
		}
		return s, nil
	}
	skip := func(location string, reason error) { s.skipped = append(s.skipped, Skip{location, reason.Error()}) }
	err := f.tree.walkAll(ctx, add, skip)
	for name := range states {
		s.others = append(s.others, name)
	}
	return s, err
}

func (s *survey) pending() []*surveyed {
	var files []*surveyed
	for i := range s.files {
		if s.files[i].pending {
			files = append(files, &s.files[i])
		}
	}
	return files
}

// indexed returns the names in the index of the files that are up to date. It is never nil.
func (s *survey) indexed() []string {
	names := []string{}
	for _, file := range s.files {
		if !file.pending {
			names = append(names, file.indexName())
		}
	}
	return names
}

func (s *survey) summary() Summary {
	summary := Summary{Skipped: slices.Clone(s.skipped)}
	for _, file := range s.files {
		if file.pending {
			summary.Pending++
			continue
		}
		problem := file.state.Problem
		if problem == "" || strings.HasPrefix(problem, inPart) {
			summary.Files++
		}
		if problem != "" {
			summary.Skipped = append(summary.Skipped, Skip{file.location(), problem})
		}
		if file.state.Masked > 0 {
			summary.Masked = append(summary.Masked, file.location())
		}
	}
	slices.SortFunc(summary.Skipped, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	return summary
}
