package files

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
)

// listPage is the number of paths in one result.
const listPage = 200

type listInput struct {
	Path   string `json:"path,omitempty" jsonschema:"a folder, a glob such as *.md or src/**/*.go, or one file for its outline"`
	Offset int    `json:"offset,omitempty" jsonschema:"first entry, from 1"`
}

// ListFiles returns the list_files tool, which gives paths 200 at a time, with
// what the index knows of each. For one file it gives the outline.
func (f *Folder) ListFiles() shirabe.Tool {
	return shirabe.NewTool("list_files", "List the local files, in subfolders too, or outline one.", f.list, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) list(ctx context.Context, in listInput) (string, error) {
	if e, err := f.tree.resolve(in.Path); err == nil && !e.info.IsDir() {
		return f.outlineOf(ctx, e)
	}
	files, err := f.match(ctx, in.Path)
	first, total := max(in.Offset, 1), len(files)
	switch {
	case err != nil:
		return "", err
	case total == 0:
		return "No files.", nil
	case first > total:
		return "", fmt.Errorf("offset %d is past the end: there are %d files", first, total)
	}
	last := min(first+listPage-1, total)
	lines := f.describeIndexed(ctx, files[first-1:last])
	if last < total {
		lines = append(lines, fmt.Sprintf("[Files %d-%d of %d. Continue with offset %d, or give a narrower path.]", first, last, total, last+1))
	}
	return strings.Join(lines, "\n"), nil
}

// describeIndexed gives only the path of a file that the index does not know. It
// reads no file, and does not open the index for the purpose.
func (f *Folder) describeIndexed(ctx context.Context, files []entry) []string {
	lines := make([]string, len(files))
	for i, e := range files {
		lines[i] = f.shortPath(e)
	}
	if !f.catalog.isOpen() {
		return lines
	}
	// The paths are of use without the rest, so a failure is left for a search to report.
	_ = f.catalog.use(ctx, func(x *index.Index) error {
		s, err := f.survey(ctx, x, scope{files: files})
		if err != nil {
			return err
		}
		for i, file := range s.files {
			if !file.pending {
				lines[i] = f.describe(file)
			}
		}
		return nil
	})
	return lines
}

func (f *Folder) outlineOf(ctx context.Context, e entry) (string, error) {
	doc, err := f.document(ctx, e)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return f.describe(surveyed{entry: e, state: index.State{Problem: cause(err).Error()}}), nil
	}
	return strings.TrimSpace(f.describe(surveyed{entry: e, state: doc.state()}) + "\n" + outline(doc, outlineBytes)), nil
}

// shortPath leaves out a long root where no other file could be meant.
func (f *Folder) shortPath(e entry) string {
	if len(f.roots) == 1 && filepath.IsAbs(e.root.name) {
		return e.path
	}
	return e.location()
}
