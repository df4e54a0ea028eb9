package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// maxCollections is how many one run can read.
const maxCollections = 20

// news is what a message has changed of a run's documents.
type news struct {
	uploads []storage.Upload
	// added, changed and gone are collections.
	added, changed, gone []spec.Collection
}

// bring adds a message's uploads and collections to what a run has, and looks at how the
// collections that it had now stand. It reads no document, and lists none.
func (s *server) bring(ctx context.Context, tenant string, a Agent, run *spec.Spec, uploadIDs, collectionNames []string) (n news, err error) {
	if len(uploadIDs)+len(collectionNames) > 0 && !a.Documents {
		return n, shirabe.Invalid("the agent %q does not read documents; leave them out, or use another", a.Name)
	}
	n.uploads, err = s.bringUploads(ctx, tenant, run, uploadIDs)
	if err != nil || len(run.Collections)+len(collectionNames) == 0 {
		return n, err
	}
	revisions, err := s.parts.Documents.Revisions(ctx, tenant)
	if err != nil {
		return n, err
	}
	look := func(name string) (spec.Collection, error) {
		c, err := s.shelves.Find(ctx, tenant, name)
		if errors.Is(err, storage.ErrNoCollection) {
			return spec.Collection{Name: name, Gone: true}, nil
		}
		return spec.Collection{Name: c.Name, Offered: c.Offered, Revision: revisions[c.Num]}, err
	}

	for i, before := range run.Collections {
		now, err := look(before.Name)
		switch {
		case err != nil:
			return n, err
		case now == before:
		case now.Gone:
			n.gone = append(n.gone, now)
		default:
			n.changed = append(n.changed, now)
		}
		run.Collections[i] = now
	}
	for _, name := range collectionNames {
		now, err := look(name)
		switch {
		case err != nil:
			return n, err
		case now.Gone:
			return n, refuse(http.StatusUnprocessableEntity, "no_collection", withoutPrefixes(storage.NoCollection(name)))
		case !slices.Contains(run.Collections, now):
			run.Collections = append(run.Collections, now)
			n.added = append(n.added, now)
		}
	}
	if len(run.Collections) > maxCollections {
		return n, shirabe.Invalid("a run can read %d collections at most", maxCollections)
	}
	return n, nil
}

// bringUploads returns those that are new to the run, as it names them.
func (s *server) bringUploads(ctx context.Context, tenant string, run *spec.Spec, ids []string) ([]storage.Upload, error) {
	had := len(run.Documents)
	for _, id := range ids {
		if slices.ContainsFunc(run.Documents, func(u storage.Upload) bool { return u.ID == id }) {
			continue
		}
		d, err := s.parts.Uploads.Describe(ctx, tenant, id)
		if errors.Is(err, storage.ErrNoDocument) {
			return nil, refuse(http.StatusUnprocessableEntity, "no_document", withoutPrefixes(err))
		}
		if err != nil {
			return nil, err
		}
		run.Documents = append(run.Documents, describeUpload(d).Upload)
	}
	if len(run.Documents) > maxDocuments {
		return nil, shirabe.Invalid("a run can have %d uploads at most; put more in a collection", maxDocuments)
	}
	distinguish(run.Documents)
	return run.Documents[had:], nil
}

// bringMore is [server.bring] for a follow-up. It returns the options that tell Claude
// the date, and what is new.
func (s *server) bringMore(ctx context.Context, stopped *stoppedRun, message *newMessage) ([]shirabe.RunOption, error) {
	run := stopped.chosen
	hadNone := !run.HasDocuments()
	n, err := s.bring(ctx, stopped.Owner, stopped.offered, run, message.Documents, message.Collections)
	if err != nil {
		return nil, err
	}
	if hadNone && run.HasDocuments() {
		run.Web = true // research without documents had the web, and keeps it
	}
	language := run.LanguageNote(stopped.Result, message.Task)
	names := n.list()
	if names == "" {
		return []shirabe.RunOption{run.TodayWith(language)}, nil
	}
	// The time makes the note differ from any before it, or it would not be sent.
	note := "The user's files changed before their message of " + time.Now().UTC().Format(time.TimeOnly) + " UTC. " +
		"Search or read them again, and do not rely on earlier passages of a file that is now gone or different."
	if run.Web {
		// Names are private text, which would end the run's use of the web.
		return []shirabe.RunOption{run.TodayWith(note+" list_files shows what there is now.", language)}, nil
	}
	// Names are the user's words, so they go in the message and not in the context.
	list := shirabe.Attachment{Name: "Changes to the files", Data: []byte(names)}
	return []shirabe.RunOption{run.TodayWith(note, language), shirabe.Attach(list)}, nil
}

// list has a line for each piece of news.
func (n news) list() string {
	var lines []string
	for _, u := range n.uploads {
		line := "New file: " + u.Name
		if u.Warning != "" {
			line += " (not all of it can be searched: " + u.Warning + ")"
		}
		lines = append(lines, line)
	}
	for _, c := range n.added {
		lines = append(lines, fmt.Sprintf("New folder: %s/ (files: %d)", c.Name, c.Revision.Count))
	}
	for _, c := range n.changed {
		lines = append(lines, fmt.Sprintf("Files were added, replaced or removed in: %s/ (files now: %d)", c.Name, c.Revision.Count))
	}
	for _, c := range n.gone {
		lines = append(lines, "Removed folder: "+c.Name+"/")
	}
	return strings.Join(lines, "\n")
}

// broughtBy returns the uploads that a run reads, and the names of its collections.
func broughtBy(res *shirabe.Result) (uploads []storage.Upload, collections []string) {
	run, _ := spec.Decode(res.Data) // the run of another program has brought nothing
	for _, c := range run.Collections {
		collections = append(collections, c.Name)
	}
	return run.Documents, collections
}
