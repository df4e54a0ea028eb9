package doctorcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
	"github.com/shirabe-agent/shirabe/store"
)

func checkStore(ctx context.Context) []finding {
	detail, err := storeHealth(ctx)
	if err != nil {
		return []finding{failed("store", host.WithStoreAdvice(err))}
	}
	return []finding{passed("store", detail)}
}

func storeHealth(ctx context.Context) (string, error) {
	dsn, err := host.LocateStore()
	if err == nil && sqldb.IsPath(dsn) {
		// This comes first, since closing a file drops the locks that SQLite has on it.
		err = checkWritable(dsn)
	}
	if err != nil {
		return "", err
	}
	st, err := store.OpenExisting(ctx, dsn)
	if errors.Is(err, store.ErrNotSetUp) || errors.Is(err, store.ErrOlder) {
		return exit.Message(err), nil
	}
	if err != nil {
		return "", err
	}
	defer st.Close()
	if deadline, ok := ctx.Deadline(); ok && sqldb.IsPath(dsn) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	err = st.Check(ctx)
	if errors.Is(err, context.DeadlineExceeded) && sqldb.IsPath(dsn) {
		return storage.Of(st).DB.Name + " opens; a longer --timeout would read all of it for damage", nil
	}
	return storage.Of(st).DB.Name, err
}

// checkWritable tries a file, and the nearest folder above it that exists.
func checkWritable(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		err = f.Close()
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		dir := filepath.Dir(path)
		for !input.Exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		f, err = os.CreateTemp(dir, ".shirabe-")
		if err == nil {
			return errors.Join(f.Close(), os.Remove(f.Name()))
		}
	}
	return fmt.Errorf("cannot write %s: %w; name a file that you may write, in a folder that you may write to", path, input.WithoutPath(err))
}
