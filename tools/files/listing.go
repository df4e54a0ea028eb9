package files

import "context"

// File is one that the tools can read.
type File struct {
	// Path is as read_file and [Folder.Original] take it.
	Path string
	Size int64
	// Stamp changes whenever the file is written to. It is zero for one that has just
	// been, which could change again unnoticed.
	Stamp int64
}

// Files lists them all. It opens none of them.
func (f *Folder) Files(ctx context.Context) ([]File, error) {
	var files []File
	add := func(e entry) { files = append(files, File{e.location(), e.info.Size(), f.stamp(e)}) }
	err := f.tree.walkAll(ctx, add, skipSilently)
	return files, err
}
