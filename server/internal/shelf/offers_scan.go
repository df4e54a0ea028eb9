package shelf

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// hashed is the [fingerprint] of one version of a file. It spares a process whose stamps
// differ from the database's, as those of a copy do, from hashing at each scan.
type hashed struct {
	stamp       int64
	fingerprint string
}

// scan brings each tenant's list of the folder up to date. If the folder cannot be
// opened, the lists stay as they are.
func (o *offer) scan(ctx context.Context) error {
	folder, err := o.open()
	if err != nil {
		return err
	}
	defer folder.Close()
	found, err := folder.Files(ctx)
	if err != nil {
		return err
	}
	o.count = len(found)
	s := scan{offer: o, folder: folder, files: found, earlier: o.hashes}
	o.hashes = map[string]hashed{}
	var errs []error
	for _, tenant := range o.Tenants {
		errs = append(errs, s.update(ctx, tenant))
	}
	return errors.Join(errs...)
}

// A scan is the files that a folder had at one time.
type scan struct {
	*offer
	folder  *files.Folder
	files   []files.File
	earlier map[string]hashed
}

func (s scan) update(ctx context.Context, tenant string) error {
	const filesPerTransaction = 100
	collections := s.parts.Collections
	c, err := collections.Offer(ctx, tenant, s.Name)
	if err != nil {
		return err
	}
	documents, err := collections.Documents(ctx, c, storage.DocumentFilter{})
	if err != nil {
		return err
	}
	listed := make(map[string]storage.Document, len(documents))
	for _, d := range documents {
		listed[d.Name] = d
	}
	hasErased := false
	for some := range slices.Chunk(s.files, filesPerTransaction) {
		var changed []storage.OfferedFile
		for _, file := range some {
			old, isListed := listed[file.Path]
			delete(listed, file.Path)
			if now, differs := s.compare(ctx, tenant, file, old); differs {
				changed = append(changed, now)
				hasErased = hasErased || isListed
			}
		}
		if len(changed) == 0 {
			continue
		}
		if err := collections.PutOffered(ctx, tenant, c, changed); err != nil {
			return err
		}
	}
	// These go last, so that a file which was only renamed is not read again.
	for name := range listed {
		if err := collections.Remove(ctx, tenant, c, name); err != nil && !errors.Is(err, storage.ErrNoDocument) {
			return err
		}
		hasErased = true
	}
	if hasErased {
		return s.parts.Documents.Purge(ctx)
	}
	return nil
}

// compare returns a file as it is to be listed, if that is not as it is listed.
func (s scan) compare(ctx context.Context, tenant string, file files.File, old storage.Document) (now storage.OfferedFile, differs bool) {
	if file.Stamp != 0 && strconv.FormatInt(file.Stamp, 10) == old.Stamp {
		return now, false
	}
	h := s.hash(ctx, file)
	now = storage.OfferedFile{Name: file.Path, Size: file.Size, Stamp: strconv.FormatInt(h.stamp, 10), Content: offeredContent(tenant, h.fingerprint)}
	return now, now.Content != old.Reading.Content
}

func (s scan) hash(ctx context.Context, file files.File) hashed {
	if h, isKnown := s.hashes[file.Path]; isKnown {
		return h
	}
	h := s.earlier[file.Path]
	if h.stamp == 0 || h.stamp != file.Stamp {
		content, err := s.folder.Original(ctx, file.Path)
		h = hashed{file.Stamp, fingerprint(content, err)}
		if err != nil {
			h.stamp = 0 // the next scan tries again
		}
	}
	s.hashes[file.Path] = h
	return h
}
