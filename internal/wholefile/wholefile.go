// Package wholefile writes a file so that it appears whole or not at all. If the
// disk is full or the process is killed, what the file held before is still there.
package wholefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Check reports why [Write] could not begin, and changes nothing. Call it before
// the work whose result is to be saved.
func Check(path string) error {
	d, err := newDraft(path, 0o600)
	if err != nil {
		return cannotWrite(path, err)
	}
	return d.discard()
}

// Write replaces the file at path, or the file that path links to, with what
// write produces. A file that exists keeps its mode, and a new one gets mode,
// less the umask.
func Write(path string, mode fs.FileMode, write func(io.Writer) error) error {
	d, err := newDraft(path, mode)
	if err != nil {
		return cannotWrite(path, err)
	}
	if err := d.publish(write); err != nil {
		_ = d.discard() // the first error is the one to report
		return cannotWrite(path, err)
	}
	return nil
}

// A draft is a temporary file in the folder of the file that it is to replace.
type draft struct {
	file   *os.File
	target string
}

func newDraft(path string, mode fs.FileMode) (*draft, error) {
	if _, err := os.Lstat(path); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		return createBeside(path, mode)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	mode, err = modeOfWritable(target)
	if err != nil {
		return nil, err
	}
	d, err := createBeside(target, mode)
	if err != nil {
		return nil, err
	}
	_ = d.file.Chmod(mode) // this undoes the umask, and some file systems have no modes
	return d, nil
}

// modeOfWritable refuses a file that the user has protected, since a rename would
// replace it regardless.
func modeOfWritable(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, errors.New("it is not a plain file")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), file.Close()
}

func createBeside(target string, mode fs.FileMode) (*draft, error) {
	name := filepath.Join(filepath.Dir(target), ".shirabe-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &draft{file, target}, nil
}

func (d *draft) publish(write func(io.Writer) error) error {
	if err := write(d.file); err != nil {
		return err
	}
	if err := d.file.Sync(); err != nil {
		return err
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.target)
}

func (d *draft) discard() error {
	_ = d.file.Close() // it may be closed already
	return os.Remove(d.file.Name())
}

// cannotWrite names the user's path, and leaves out that of the draft.
func cannotWrite(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = fmt.Errorf("%w (is it open in another program?)", failed.Err)
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
