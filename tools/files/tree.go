package files

import "context"

// A tree is where the files of a [Folder] are: on a disk, or stored by a server.
type tree interface {
	// resolve finds the file or folder that Claude means by a path.
	resolve(name string) (entry, error)
	// findIndexed finds a file by its name in the index.
	findIndexed(name string) (entry, error)
	// walk visits start, or the files under it. Its only error is that of ctx.
	walk(ctx context.Context, start entry, file func(entry)) error
	// walkAll visits each file once. skip gets what the user would expect to be read,
	// and cannot be.
	walkAll(ctx context.Context, file func(entry), skip func(location string, reason error)) error
}

// diskTree is the [tree] of some roots.
type diskTree []*root

func (roots diskTree) walk(ctx context.Context, start entry, file func(entry)) error {
	// Only one root is walked, so no file can come twice.
	return walker{file: file, skip: skipSilently}.walk(ctx, start)
}

func (roots diskTree) walkAll(ctx context.Context, file func(entry), skip func(string, error)) error {
	return walker{roots: roots, file: file, skip: skip}.walkAll(ctx)
}

func skipSilently(string, error) {}
