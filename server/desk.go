package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// A document is an upload under the name that it has in one run.
type document = store.Upload

// A desk is a private folder in which documents lie while they are read. Their
// search index is beside them, and goes with them.
type desk struct {
	dir    string
	folder *files.Folder
	// lock is held on dir for as long as the desk is in use.
	lock *os.File
}

const (
	deskPrefix      = "shirabe-desk-"
	documentsFolder = "documents"
)

func (c *Catalog) newDesk() (*desk, error) {
	dir, err := os.MkdirTemp("", deskPrefix)
	if err != nil {
		return nil, err
	}
	d, root := &desk{dir: dir, lock: tryLock(dir)}, filepath.Join(dir, documentsFolder)
	err = os.Mkdir(root, 0o700)
	if err == nil {
		d.folder, err = files.Open([]string{root}, files.Options{Encoding: c.cfg.Encoding, CacheDir: dir, Unrooted: true})
	}
	if err != nil {
		// Not wrapped: it is no mistake of the caller's, and may name a path.
		return nil, errors.New(errors.Join(err, d.remove()).Error())
	}
	return d, nil
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, documentsFolder, name) }

func (d *desk) put(name string, content io.Reader) (size int64, err error) {
	f, err := os.OpenFile(d.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(f, content)
	return size, cmp.Or(err, f.Close())
}

func (d *desk) remove() error {
	if d.lock != nil {
		defer d.lock.Close()
	}
	return os.RemoveAll(d.dir)
}

func (c *Catalog) clear(ctx context.Context, d *desk) {
	var err error
	if d.folder != nil {
		err = d.folder.Close()
	}
	if err := errors.Join(err, d.remove()); err != nil {
		c.log.ErrorContext(ctx, "a copy of some documents could not be removed", "error", err)
	}
}

// sweep clears the desks that killed processes have left.
func (c *Catalog) sweep(ctx context.Context) {
	entries, _ := os.ReadDir(os.TempDir()) // one that cannot be listed is left as it is
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), deskPrefix) {
			continue
		}
		// A desk without its documents' folder may be about to get its lock.
		d := &desk{dir: filepath.Join(os.TempDir(), e.Name())}
		if _, err := os.Stat(d.path("")); err != nil {
			continue
		}
		d.lock = tryLock(d.dir)
		if d.lock != nil {
			c.clear(ctx, d)
		}
	}
}

// layOut copies a tenant's documents from the database to a new desk.
func (c *Catalog) layOut(ctx context.Context, tenant string, documents []document) (*desk, error) {
	d, err := c.newDesk()
	if err != nil {
		return nil, err
	}
	for _, doc := range documents {
		content, err := c.cfg.Store.UploadContent(ctx, tenant, doc.ID)
		if err == nil {
			_, err = d.put(doc.Name, bytes.NewReader(content))
		} else if !errors.Is(err, shirabe.ErrInvalid) {
			err = fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
		}
		if err != nil {
			c.clear(ctx, d)
			return nil, err
		}
	}
	return d, nil
}

// vet reads the one document as a run would. It returns why the text cannot be
// searched, if it cannot: a scan, say, which Claude can still look at.
func (d *desk) vet(ctx context.Context, name string) (warning string, err error) {
	switch summary, err := d.folder.Index(ctx); {
	case err != nil:
		return "", err
	case len(summary.Skipped) > 0:
		return summary.Skipped[0].Reason, nil
	case summary.Files == 0:
		return "", shirabe.Invalid("a file named %q may hold secrets, and is never read; rename it if it holds none", name)
	}
	return "", nil
}
