package server

import (
	"context"
	"errors"

	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

type uploadInput struct {
	formInput
	Encoding string `query:"encoding" doc:"That of the text files which are not UTF-8, such as shift_jis."`
	Wait     wait   `query:"wait" doc:"How long to hold the reply until the documents have been read. Without it, as long as that takes."`
}

// uploaded is an upload as the API gives it.
type uploaded struct {
	storage.Upload
	Status storage.ReadingStatus `json:"status" enum:"reading,ready,partial,unread" doc:"While it is reading, there is no warning yet. A run can be started all the same."`
}

type uploadList struct {
	Documents []uploaded `json:"documents" nullable:"false"`
}

func describeUpload(d storage.Document) uploaded {
	outcome := d.Reading.Outcome
	warning := stored.WithoutFlags(outcome.Problem) // an earlier version may have stored it
	if outcome.Status == storage.StatusPartial {
		warning = coverage.InPart + warning
	}
	u := storage.Upload{ID: d.ID, Name: d.Name, Size: d.Size, Warning: warning, WarningCode: outcome.Code}
	return uploaded{Upload: u, Status: outcome.Status}
}

func (s *server) upload(ctx context.Context, c caller, in *uploadInput) (*reply[uploadList], error) {
	var documents []storage.Document
	err := s.receiver.receive(ctx, c.Tenant, &in.formInput, in.Encoding, func(n storage.NewDocument) error {
		d, err := s.parts.Uploads.Add(ctx, c.Tenant, n, s.UploadQuota)
		documents = append(documents, d)
		s.shelves.Changed(c.Tenant)
		return err
	})
	if err != nil {
		return nil, err
	}

	waiting, leave := s.longRequests.begin(ctx, c)
	defer leave()
	if in.r.URL.Query().Has("wait") {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(waiting, in.Wait.limit)
		defer cancel()
	}
	var list uploadList
	for _, d := range documents {
		outcome, err := s.shelves.Await(waiting, c.Tenant, d)
		switch {
		case err == nil:
			d.Reading.Outcome = outcome
		case waiting.Err() == nil:
			return nil, err
		}
		list.Documents = append(list.Documents, describeUpload(d))
	}
	return replyWith(list), nil
}

func (s *server) getUpload(ctx context.Context, c caller, in *idInput) (*reply[uploaded], error) {
	d, err := s.parts.Uploads.Describe(ctx, c.Tenant, in.ID)
	if errors.Is(err, storage.ErrNoDocument) {
		return nil, notFound(err)
	}
	return replyWith(describeUpload(d)), err
}
