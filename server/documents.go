package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// workspaces makes and removes the temporary folders in which documents are read.
type workspaces struct {
	uploads *storage.Uploads
	// encoding is that of text which is not UTF-8.
	encoding string
	log      *slog.Logger
}

// A workspace is a private folder in which documents lie while they are read. Their
// search index is beside them, and goes with them.
type workspace struct {
	dir    string
	folder *files.Folder
	// lock is held on dir for as long as the workspace is in use.
	lock *os.File
}

const (
	workspacePrefix = "shirabe-desk-"
	documentsFolder = "documents"
)

func (ws workspaces) create(ctx context.Context) (*workspace, error) {
	dir, err := os.MkdirTemp("", workspacePrefix)
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir, lock: tryLock(dir)}
	err = os.Mkdir(w.path(""), 0o700)
	if err == nil {
		w.folder, err = files.Open([]string{w.path("")}, files.Options{Encoding: ws.encoding, CacheDir: dir, Unrooted: true})
	}
	if err != nil {
		ws.remove(ctx, w)
		// The cause is not wrapped, or it could be taken for the caller's mistake and
		// shown to them, paths and all.
		return nil, errors.New(err.Error())
	}
	return w, nil
}

// createWith copies a tenant's documents from the database to a new workspace.
func (ws workspaces) createWith(ctx context.Context, tenant string, documents []storage.Upload) (*workspace, error) {
	w, err := ws.create(ctx)
	if err != nil {
		return nil, err
	}
	for _, doc := range documents {
		if err := ws.copyTo(ctx, w, tenant, doc); err != nil {
			ws.remove(ctx, w)
			return nil, err
		}
	}
	return w, nil
}

func (ws workspaces) copyTo(ctx context.Context, w *workspace, tenant string, doc storage.Upload) error {
	content, err := ws.uploads.Content(ctx, tenant, doc.ID)
	if errors.Is(err, shirabe.ErrInvalid) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", shirabe.ErrJournal, err) // so that the run is taken up again
	}
	_, err = w.put(doc.Name, bytes.NewReader(content))
	return err
}

func (ws workspaces) remove(ctx context.Context, w *workspace) {
	if w.lock != nil {
		defer w.lock.Close()
	}
	var closeErr error
	if w.folder != nil {
		closeErr = w.folder.Close()
	}
	if err := errors.Join(closeErr, os.RemoveAll(w.dir)); err != nil {
		ws.log.ErrorContext(ctx, "a copy of some documents could not be removed", "error", err)
	}
}

// removeAbandoned removes the workspaces that killed processes have left.
func (ws workspaces) removeAbandoned(ctx context.Context) {
	entries, _ := os.ReadDir(os.TempDir()) // one that cannot be listed is left as it is
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), workspacePrefix) {
			continue
		}
		// A workspace without its documents' folder may be about to get its lock.
		w := &workspace{dir: filepath.Join(os.TempDir(), e.Name())}
		if _, err := os.Stat(w.path("")); err != nil {
			continue
		}
		w.lock = tryLock(w.dir)
		if w.lock != nil {
			ws.remove(ctx, w)
		}
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, documentsFolder, name) }

func (w *workspace) put(name string, content io.Reader) (size int64, err error) {
	f, err := os.OpenFile(w.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(f, content)
	return size, errors.Join(err, f.Close())
}

// tryReading reads the one document as a run would. It returns why the text cannot be
// searched, if it cannot: a scan, say, which Claude can still look at.
func (w *workspace) tryReading(ctx context.Context, name string) (warning string, err error) {
	summary, err := w.folder.Index(ctx)
	switch {
	case err != nil:
		return "", err
	case len(summary.Skipped) > 0:
		return summary.Skipped[0].Reason, nil
	case summary.Files == 0:
		return "", shirabe.Invalid("a file named %q may hold secrets, and is never read; rename it if it holds none", name)
	}
	return "", nil
}
