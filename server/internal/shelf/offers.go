package shelf

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
	"github.com/shirabe-agent/shirabe/tools/files"
)

const (
	// A folder is scanned before each run, unless the last scan is younger than
	// freshPerFile for each file. With no run, it is scanned after idleScan more.
	freshPerFile = 2 * time.Millisecond
	idleScan     = 10 * time.Second
)

// Offer is a folder of the operator's that some tenants have as a collection.
type Offer struct {
	Name, Dir string
	Tenants   []string
}

// An offer keeps the database's list of a folder in step with the folder. The database
// gets the names of the files and their text, but not their bytes.
type offer struct {
	Offer
	parts *storage.Parts
	log   *slog.Logger
	// requests takes a channel, which is closed once the list is up to date.
	requests chan chan struct{}

	// The rest is used only by [offer.run].
	hashes   map[string]hashed
	lastScan time.Time
	count    int
}

type offers []*offer

// find returns the one that a tenant has under a name, or nil.
func (all offers) find(tenant, name string) *offer {
	for _, o := range all {
		if slices.Contains(o.Tenants, tenant) && storage.FoldCollectionName(o.Name) == storage.FoldCollectionName(name) {
			return o
		}
	}
	return nil
}

// newOffers checks them, and has each stand among its tenants' collections.
func newOffers(ctx context.Context, cfg Config) (all offers, err error) {
	for _, given := range cfg.Offers {
		o := &offer{Offer: given, parts: cfg.Parts, log: cfg.Log, requests: make(chan chan struct{})}
		if err := o.settle(all); err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	for _, o := range all {
		for _, tenant := range o.Tenants {
			if err := o.announce(ctx, tenant); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// settle checks an offer, and puts its name and its path in their final form.
func (o *offer) settle(earlier offers) (err error) {
	o.Name, err = CollectionName(o.Name)
	if err != nil {
		return err
	}
	if len(o.Tenants) == 0 {
		return shirabe.Invalid("the collection %q is offered to no tenant; name at least one", o.Name)
	}
	for _, tenant := range o.Tenants {
		if err := storage.CheckTenantName(tenant); err != nil {
			return err
		}
		if earlier.find(tenant, o.Name) != nil {
			return shirabe.Invalid("two collections named %q are offered to the tenant %q; rename one", o.Name, tenant)
		}
	}
	if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
		return shirabe.Invalid("there is no folder %q to offer as the collection %q", o.Dir, o.Name)
	}
	o.Dir, err = filepath.Abs(o.Dir)
	if err != nil {
		return err
	}
	if db := o.parts.DB; db.Postgres() == nil && isInside(o.Dir, db.Name) {
		return shirabe.Invalid("the folder of the collection %q has the database in it, and with that every tenant's runs; move one of them", o.Name)
	}
	folder, err := o.open()
	if err != nil {
		return err
	}
	return folder.Close()
}

// isInside reports whether a folder has a file in it, however the two are linked to.
func isInside(dir, file string) bool {
	realDir, dirErr := filepath.EvalSymlinks(dir)
	realFile, fileErr := filepath.EvalSymlinks(file)
	path, err := filepath.Rel(realDir, realFile)
	return errors.Join(dirErr, fileErr, err) == nil && filepath.IsLocal(path)
}

func (o *offer) announce(ctx context.Context, tenant string) error {
	if _, err := o.parts.Collections.Offer(ctx, tenant, o.Name); err != nil {
		return err
	}
	named, err := o.parts.Collections.Named(ctx, tenant, o.Name)
	if len(named) > 1 {
		o.log.WarnContext(ctx, "a tenant has a collection of its own with the name of an offered one, and sees only its own", "tenant", tenant, "collection", o.Name)
	}
	return err
}

// open is called for each use, since the folder may have been replaced by another.
func (o *offer) open() (*files.Folder, error) {
	return files.Open([]string{o.Dir}, files.Options{Unrooted: true})
}

// run scans the folder until ctx ends. It calls onScan after each scan.
func (o *offer) run(ctx context.Context, onScan func()) {
	failures := failures{log: o.log, task: "listing the folder of the collection " + o.Name}
	var waiting chan struct{}
	for ctx.Err() == nil {
		if time.Since(o.lastScan) >= o.freshFor() {
			failures.note(ctx, o.scan(ctx))
			o.lastScan = time.Now()
			onScan()
		}
		if waiting != nil {
			close(waiting)
			waiting = nil
		}
		select {
		case waiting = <-o.requests:
		case <-time.After(o.freshFor() + idleScan):
		case <-ctx.Done():
		}
	}
}

func (o *offer) freshFor() time.Duration { return time.Duration(o.count) * freshPerFile }

// catchUp waits for a scan, unless there has just been one.
func (o *offer) catchUp(ctx context.Context) error {
	done := make(chan struct{})
	select {
	case o.requests <- done:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// bytes is [reader.bytes] for one of the folder's files.
func (o *offer) bytes(ctx context.Context, tenant string, f *stored.File) ([]byte, error) {
	folder, err := o.open()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	content, err := folder.Original(ctx, f.Key.Name)
	if offeredContent(tenant, fingerprint(content, err)) != f.Version {
		return nil, storage.ErrNoDocument
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		err = onDisk.Err // a tenant is told no path
	}
	if err != nil {
		return nil, problemOf(err)
	}
	return content, nil
}

// fingerprint stands for what a file has, or for the reason why it cannot be opened.
func fingerprint(content []byte, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// offeredContent returns the id of a file's content, which is never that of an upload's.
func offeredContent(tenant, fingerprint string) string {
	return "offered-" + storage.ContentID(tenant, []byte(fingerprint))
}
