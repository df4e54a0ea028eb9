package files

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// listPage is the number of paths in one result.
const listPage = 200

type listInput struct {
	Path   string `json:"path,omitempty" jsonschema:"a folder, or a glob such as *.md or src/**/*.go"`
	Offset int    `json:"offset,omitempty" jsonschema:"first entry, from 1"`
}

// ListFiles returns the list_files tool, which gives paths 200 at a time.
func (f *Folder) ListFiles() shirabe.Tool {
	return shirabe.NewTool("list_files", "List the local files, in subfolders too.", f.list, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) list(ctx context.Context, in listInput) (string, error) {
	files, err := f.match(ctx, in.Path)
	first, total := max(in.Offset, 1), len(files)
	var page []string
	for _, e := range files[min(first-1, total):min(first-1+listPage, total)] {
		page = append(page, f.shortPath(e))
	}
	switch last := first + len(page) - 1; {
	case err != nil:
		return "", err
	case total == 0:
		return "No files.", nil
	case len(page) == 0:
		return "", fmt.Errorf("offset %d is past the end: there are %d files", first, total)
	case last < total:
		page = append(page, fmt.Sprintf("[Files %d-%d of %d. Continue with offset %d, or give a narrower path.]", first, last, total, last+1))
	}
	return strings.Join(page, "\n"), nil
}

// shortPath leaves out a long root where no other file could be meant.
func (f *Folder) shortPath(e entry) string {
	if len(f.roots) == 1 && filepath.IsAbs(e.root.name) {
		return e.path
	}
	return e.location()
}
