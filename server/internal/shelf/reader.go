package shelf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

const (
	// maxAttempts is how many processes may die over a document before it is given up.
	maxAttempts = 3
	// claimPoll is how often a reader looks whether another process has finished.
	claimPoll = 200 * time.Millisecond
)

// A reader gets the text of documents. Of all the processes on a database, the one
// that claims a document parses it, and the others wait for its copy.
type reader struct {
	parts    *storage.Parts
	log      *slog.Logger
	encoding string
	offers   offers
	tasks    *background.Group
	// places bounds the documents that are in memory to be parsed.
	places *fair.Pool
	// flights has the callers in this process share one attempt.
	flights singleflight.Group
}

func newReader(cfg Config, offers offers, tasks *background.Group) *reader {
	const fewestPlaces, sparePlaces = 4, 4
	places := fair.NewPool(max(fewestPlaces, runtime.GOMAXPROCS(0)), sparePlaces)
	return &reader{parts: cfg.Parts, log: cfg.Log, encoding: cfg.Encoding, offers: offers, tasks: tasks, places: places}
}

// ability says how well this process reads.
func (r *reader) ability() storage.Reader {
	ability := storage.Reader{Edition: extract.Edition, Helpers: extract.Helpers()}
	if r.encoding != "" {
		ability.Helpers++
	}
	return ability
}

// fileOf returns a document of a collection or, with the zero collection, an upload.
func (r *reader) fileOf(c storage.Collection, d storage.Document) stored.File {
	file := stored.File{
		Path:     path.Join(c.Name, d.Name),
		Key:      stored.Key{Reading: d.Reading.Num, Name: d.Name},
		Size:     d.Size,
		Version:  d.Reading.Content,
		Encoding: cmp.Or(d.Reading.Encoding, r.encoding),
	}
	if c.Offered {
		file.Origin = c.Name
	}
	return file
}

// bytes returns a file as it is. An error is a [problem], a [storage.ErrNoDocument], or
// a failure that may pass.
func (r *reader) bytes(ctx context.Context, tenant string, f *stored.File) ([]byte, error) {
	if f.Origin == "" {
		return r.parts.Documents.Content(ctx, tenant, f.Version)
	}
	o := r.offers.find(tenant, f.Origin)
	if o == nil {
		return nil, storage.ErrNoDocument
	}
	return o.bytes(ctx, tenant, f)
}

// read returns the text of a file. Its errors are those of [reader.bytes].
func (r *reader) read(ctx context.Context, tenant string, f *stored.File) (extract.Document, error) {
	for {
		reading, parsed, err := r.parts.Readings.Parsed(ctx, tenant, f.Key.Reading)
		if err != nil {
			return extract.Document{}, err
		}
		if reading.Serves(r.ability()) {
			doc, err := decode(reading.Outcome, parsed)
			if !errors.Is(err, document.ErrStale) {
				return doc, err
			}
		}
		if err := r.share(ctx, tenant, f, reading); err != nil {
			return extract.Document{}, err
		}
	}
}

// await returns once a file has an outcome.
func (r *reader) await(ctx context.Context, tenant string, f *stored.File) (storage.Outcome, error) {
	for {
		reading, err := r.parts.Readings.Get(ctx, tenant, f.Key.Reading)
		if err != nil || reading.Status != storage.StatusReading {
			return reading.Outcome, err
		}
		if err := r.share(ctx, tenant, f, reading); err != nil {
			return storage.Outcome{}, err
		}
	}
}

// share begins an attempt at a reading, or joins the one that this process is making,
// and waits for it. The attempt goes on if ctx ends.
func (r *reader) share(ctx context.Context, tenant string, f *stored.File, reading storage.Reading) error {
	flight := r.flights.DoChan(strconv.FormatInt(reading.Num, 10), func() (any, error) {
		ended := make(chan error, 1)
		attempt := func(ctx context.Context) { ended <- r.attempt(fair.WithOwner(ctx, tenant), tenant, f, reading) }
		if !r.tasks.Start(attempt) {
			return nil, errors.New("the server is stopping")
		}
		return nil, <-ended
	})
	select {
	case result := <-flight:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// attempt parses a file and stores the outcome. If another process is doing that, it
// only waits a moment.
func (r *reader) attempt(ctx context.Context, tenant string, f *stored.File, reading storage.Reading) error {
	place, err := r.places.Take(ctx)
	if err != nil {
		return err
	}
	defer place.Release()
	claim, err := r.parts.Readings.Claim(ctx, reading)
	if err != nil {
		return err
	}
	if claim == nil {
		place.Release()
		return pause.For(ctx, claimPoll)
	}
	began := time.Now()
	held, stopRenewing := whileHeld(ctx, claim)
	defer stopRenewing()
	outcome, parsed, err := r.outcomeOf(held, tenant, f, claim)
	if err == nil {
		outcome.Reader = r.ability()
		err = claim.Finish(held, outcome, parsed)
	}
	switch {
	case err == nil:
		r.log.DebugContext(ctx, "a document was read", "tenant", tenant, "reading", reading.Num, "status", outcome.Status, "ms", time.Since(began).Milliseconds())
		return nil
	case errors.Is(context.Cause(held), errClaimLost):
		return nil // the caller finds out why
	}
	return errors.Join(err, claim.Release(ctx))
}

// outcomeOf parses a file. It returns an error only if that is not the file's fault.
func (r *reader) outcomeOf(ctx context.Context, tenant string, f *stored.File, claim *storage.Claim) (storage.Outcome, []byte, error) {
	if claim.Attempts > maxAttempts {
		// It may not have been the cause, so it gets the code that lets it be sent again.
		text := fmt.Sprintf("the server stopped %d times while it was reading this; send it again, or split it", maxAttempts)
		return encodeUnread(&problem{code: codeTooLarge, text: text})
	}
	doc, err := r.parse(ctx, tenant, f)
	if ctx.Err() != nil {
		return storage.Outcome{}, nil, ctx.Err()
	}
	if p, isProblem := errors.AsType[*problem](err); isProblem {
		return encodeUnread(p)
	}
	if err != nil {
		return storage.Outcome{}, nil, err
	}
	return encodeRead(doc)
}

func (r *reader) parse(ctx context.Context, tenant string, f *stored.File) (doc extract.Document, err error) {
	content, err := r.bytes(ctx, tenant, f)
	if err != nil {
		return doc, err
	}
	// One tenant's file must not end the process for all.
	defer func() {
		if p := recover(); p != nil {
			r.log.ErrorContext(ctx, "reading a document panicked", "tenant", tenant, "panic", p, "stack", string(debug.Stack()))
			err = problemOf(extract.ErrCorrupt)
		}
	}()
	doc, err = extract.Read(ctx, bytes.NewReader(content), extract.FileOptions(f.Key.Name, f.Encoding))
	// A full disk, say, is no fault of the document's, and must not be stored as one.
	if _, ofSystem := errors.AsType[*fs.PathError](err); err == nil || ofSystem {
		return doc, err
	}
	return doc, problemOf(err)
}

var errClaimLost = errors.New("the document was erased, or another process took it over")

// whileHeld renews a claim until stop is called. The context ends if the claim is lost.
func whileHeld(ctx context.Context, claim *storage.Claim) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pause.For(held, claim.Life()/4) == nil {
			// After a failure the claim may still be good, and the next renewal tells.
			if isHeld, err := claim.Renew(held); err == nil && !isHeld {
				cancel(errClaimLost)
			}
		}
	})
	return held, func() {
		cancel(nil)
		renewing.Wait()
	}
}
