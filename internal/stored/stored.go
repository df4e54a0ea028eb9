// Package stored describes documents that are kept in a database and not in a folder.
// It is how a server hands them to the file tools.
package stored

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

// The errors of a [Source] that are not the fault of a document. Claude may see them.
var (
	ErrGone        = errors.New("it has just been removed or replaced")
	ErrUnavailable = errors.New("the server could not get it just now; try again")
)

// Source has the documents of one owner.
type Source interface {
	// Bytes returns a file as it is.
	Bytes(ctx context.Context, f *File) ([]byte, error)
	// Read returns its text, and waits for that if need be. A document that cannot be
	// read gives an error as [extract.Read] does, but an [extract.VisualError] has no Data.
	Read(ctx context.Context, f *File) (extract.Document, error)
	// Unfinished returns the readings that Read would have to wait for.
	Unfinished(ctx context.Context) ([]int64, error)
	// Reword returns what the owner is to be told of an error in reading a file.
	Reword(err error) error
}

// File is one document. It never changes: a new version is another File.
type File struct {
	// Path is where Claude finds it. It is clean, relative, and has slashes.
	Path string
	Key  Key
	Size int64
	// Version stands for its bytes.
	Version string
	// Encoding is that of its text, if that is not UTF-8.
	Encoding string
	// Origin is the Source's own note of where its bytes are.
	Origin string
}

// A Key stands for what is indexed of a file, which is its text and its name. Files
// with one key share one entry.
type Key struct {
	// Reading stands for the text. It is never zero.
	Reading int64
	Name    string
}

func (k Key) String() string { return strconv.FormatInt(k.Reading, 10) + "/" + k.Name }

// List is some files. It never changes, so any number of runs can share it.
type List struct {
	// files is in order of path.
	files []File
	byKey map[string]*File
}

// NewList takes over files, whose paths must differ.
func NewList(files []File) *List {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	l := &List{files: files, byKey: make(map[string]*File, len(files))}
	for i := range slices.Backward(files) {
		l.byKey[files[i].Key.String()] = &files[i]
	}
	return l
}

// Files returns them all, in order of path. They must not be changed.
func (l *List) Files() []File { return l.files }

// WithKey returns the first file whose [Key.String] is key, or nil.
func (l *List) WithKey(key string) *File { return l.byKey[key] }

// At returns the file at a path, or nil.
func (l *List) At(path string) *File {
	i := l.firstFrom(path)
	if i == len(l.files) || l.files[i].Path != path {
		return nil
	}
	return &l.files[i]
}

// Under returns the files in a folder and in its subfolders.
func (l *List) Under(folder string) []File {
	const afterSlash = string('/' + 1)
	return l.files[l.firstFrom(folder+"/"):l.firstFrom(folder+afterSlash)]
}

func (l *List) firstFrom(path string) int {
	i, _ := slices.BinarySearchFunc(l.files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	return i
}
