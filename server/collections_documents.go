package server

import (
	"context"
	"errors"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// collectionDocument is one of a collection, as the API gives it.
type collectionDocument struct {
	Name     string                `json:"name"`
	Size     int64                 `json:"size" doc:"In bytes."`
	Added    time.Time             `json:"added"`
	Pages    int                   `json:"pages" doc:"Zero for a document that has none, or has yet to be read."`
	Encoding string                `json:"encoding,omitempty" doc:"The one that was chosen for it."`
	Status   storage.ReadingStatus `json:"status" enum:"reading,ready,partial,unread"`
	Problem  string                `json:"problem,omitempty" doc:"What could not be read, and why."`
	Code     string                `json:"problem_code,omitempty" enum:"encoding,encrypted,no_text,too_large,unsupported,damaged,partial,other"`
}

func describeDocument(d storage.Document) collectionDocument {
	read := d.Reading
	return collectionDocument{
		Name: d.Name, Size: d.Size, Added: d.Added, Encoding: d.Encoding,
		Pages: read.Pages, Status: read.Status, Problem: read.Problem, Code: read.Code,
	}
}

type documentsInput struct {
	Name   string                `path:"name"`
	Status storage.ReadingStatus `query:"status" enum:"reading,ready,partial,unread"`
	Limit  int                   `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	After  string                `query:"after" doc:"The next of the page before."`
}

type collectionPage struct {
	Name      string               `json:"name"`
	Offered   bool                 `json:"offered" doc:"Whether it is a folder of the operator's, which cannot be changed here."`
	Documents []collectionDocument `json:"documents" nullable:"false" doc:"In order of name."`
	Next      string               `json:"next,omitempty" doc:"If there are more, give this as after."`
}

func (s *server) listDocuments(ctx context.Context, c caller, in *documentsInput) (*reply[collectionPage], error) {
	collection, err := s.shelves.Find(ctx, c.Tenant, in.Name)
	if err != nil {
		return nil, notFound(err)
	}
	s.catchUpBriefly(ctx, c.Tenant, collection)
	documents, err := s.parts.Collections.Documents(ctx, collection, storage.DocumentFilter{After: in.After, Status: in.Status, Limit: in.Limit + 1})
	if err != nil {
		return nil, err
	}
	page := collectionPage{Name: collection.Name, Offered: collection.Offered, Documents: []collectionDocument{}}
	if len(documents) > in.Limit {
		documents = documents[:in.Limit]
		page.Next = documents[in.Limit-1].Name
	}
	for _, d := range documents {
		page.Documents = append(page.Documents, describeDocument(d))
	}
	return replyWith(page), nil
}

type addInput struct {
	formInput
	Name     string `path:"name"`
	Encoding string `query:"encoding" doc:"That of the text files which are not UTF-8, such as shift_jis."`
}

type addedList struct {
	Documents []collectionDocument `json:"documents" nullable:"false"`
}

func (s *server) addDocuments(ctx context.Context, c caller, in *addInput) (*reply[addedList], error) {
	collection, err := s.ownCollection(ctx, c, in.Name)
	if err != nil {
		return nil, err
	}
	var list addedList
	sent := map[string]bool{}
	hasReplaced := false
	err = s.receiver.receive(ctx, c.Tenant, &in.formInput, in.Encoding, func(n storage.NewDocument) error {
		folded := collection.FoldName(n.Name)
		if sent[folded] {
			return shirabe.Invalid("the form has two files named %s, and the second would replace the first; rename one", n.Name)
		}
		// Counting takes time, so it is done once for each request.
		if len(sent) == 0 {
			if err := s.parts.Collections.CheckRoom(ctx, collection, n.Name); err != nil {
				return err
			}
		}
		sent[folded] = true
		d, replaced, err := s.parts.Collections.Put(ctx, c.Tenant, collection, n, s.UploadQuota)
		if err != nil {
			return notFound(err)
		}
		hasReplaced = hasReplaced || replaced
		list.Documents = append(list.Documents, describeDocument(d))
		return nil
	})
	s.shelves.Changed(c.Tenant)
	if hasReplaced {
		err = errors.Join(err, s.purge(ctx, c.Tenant))
	}
	return replyWith(list), err
}

type encodingInput struct {
	Name     string `path:"name"`
	Document string `path:"document"`
	Body     struct {
		Encoding string `json:"encoding" doc:"Such as shift_jis. Empty means the server's default. It has no effect on a file that is UTF-8."`
	}
}

func (s *server) setEncoding(ctx context.Context, c caller, in *encodingInput) (*reply[collectionDocument], error) {
	collection, err := s.ownCollection(ctx, c, in.Name)
	if err != nil {
		return nil, err
	}
	if err := checkEncoding(in.Body.Encoding); err != nil {
		return nil, err
	}
	d, err := s.parts.Collections.SetEncoding(ctx, c.Tenant, collection, storedName(in.Document), in.Body.Encoding, s.Catalog.cfg.Encoding)
	if err != nil {
		return nil, notFound(err)
	}
	return replyWith(describeDocument(d)), s.purge(ctx, c.Tenant)
}

type documentInput struct {
	Name     string `path:"name"`
	Document string `path:"document"`
}

func (s *server) removeDocument(ctx context.Context, c caller, in *documentInput) (*struct{}, error) {
	collection, err := s.ownCollection(ctx, c, in.Name)
	if err != nil {
		return nil, err
	}
	if err := s.parts.Collections.Remove(ctx, c.Tenant, collection, storedName(in.Document)); err != nil {
		return nil, notFound(err)
	}
	return nil, s.purge(ctx, c.Tenant)
}
