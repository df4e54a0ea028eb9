package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

const (
	// maxDocuments is for one run, and for one request to upload.
	maxDocuments = 100
	// uploadSilence is how long an upload may send nothing, and uploadTime how long
	// it may take in all.
	uploadSilence = 30 * time.Second
	uploadTime    = 10 * time.Minute
)

// uploadInput takes the request as it is, since huma would hold a whole form in
// temporary files before any limit on one document is applied.
type uploadInput struct {
	r *http.Request
	w http.ResponseWriter
}

func (in *uploadInput) Resolve(ctx huma.Context) []error {
	in.r, in.w = humago.Unwrap(ctx)
	return nil
}

type uploadList struct {
	Documents []storage.Upload `json:"documents" nullable:"false"`
}

func uploadForm() *huma.RequestBody {
	file := &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	form := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": file}}
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: form}}}
}

func (s *server) upload(ctx context.Context, c caller, in *uploadInput) (*reply[uploadList], error) {
	in.r.Body = timedBody{in.r.Body, http.NewResponseController(in.w), time.Now().Add(uploadTime)}
	form, err := in.r.MultipartReader()
	if err != nil {
		return nil, huma.Error415UnsupportedMediaType("send documents as multipart/form-data, such as with curl -F file=@report.pdf")
	}
	var list uploadList
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF && len(list.Documents) > 0: //nolint:errorlint // a form that is cut short wraps it
			return replyWith(list), nil
		case err == io.EOF: //nolint:errorlint // as above
			return nil, shirabe.Invalid("the form has no file")
		case err != nil:
			return nil, unreadableForm(err)
		case part.FileName() == "":
			return nil, shirabe.Invalid("the form's field %.64q is not a file; send only files, each with its name", part.FormName())
		case len(list.Documents) == maxDocuments:
			return nil, shirabe.Invalid("the form has more than %d files; send fewer at once", maxDocuments)
		}
		u, err := s.storeUpload(ctx, c.Tenant, part)
		if err != nil {
			return nil, err
		}
		list.Documents = append(list.Documents, u)
	}
}

// storeUpload checks one document and stores it.
func (s *server) storeUpload(ctx context.Context, tenant string, part *multipart.Part) (u storage.Upload, err error) {
	u.Name, err = baseName(part.FileName())
	if err != nil {
		return u, err
	}
	arriving := s.uploadSlots.arrivingFrom(tenant)
	if err := arriving.take(ctx); err != nil {
		return u, err
	}
	defer arriving.free()
	w, err := s.Catalog.workspaces.create(ctx)
	if err != nil {
		return u, err
	}
	defer s.Catalog.workspaces.remove(ctx, w)
	size, err := w.put(u.Name, io.LimitReader(part, s.MaxUpload+1))
	_, diskFailed := errors.AsType[*fs.PathError](err)
	switch {
	case diskFailed:
		return u, err
	case err != nil:
		return u, unreadableForm(err)
	case size == 0:
		return u, shirabe.Invalid("%s is empty", u.Name)
	case size > s.MaxUpload:
		return u, huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("%s is larger than the limit of %d bytes; split it", u.Name, s.MaxUpload))
	}

	// Only now does it take a slot that all tenants share, so a slow sender holds none.
	if err := s.uploadSlots.reading.take(ctx); err != nil {
		return u, err
	}
	defer s.uploadSlots.reading.free()
	u.Warning, err = w.tryReading(ctx, u.Name)
	if err != nil {
		return u, err
	}
	content, err := os.ReadFile(w.path(u.Name))
	if err != nil {
		return u, err
	}
	if strings.HasPrefix(http.DetectContentType(content), "text/") {
		masked, _ := secret.Mask(string(content)) // Claude is told when it meets a mask
		content = []byte(masked)
	}
	return s.parts.Uploads.Add(ctx, tenant, u, content, s.UploadQuota)
}

func unreadableForm(err error) error {
	return huma.Error400BadRequest("the form is malformed or was cut short: " + err.Error())
}

// timedBody allows time for each read, so that a large upload is not cut off
// while a stalled one is.
type timedBody struct {
	io.ReadCloser
	control *http.ResponseController
	latest  time.Time
}

func (b timedBody) Read(p []byte) (int, error) {
	deadline := time.Now().Add(min(uploadSilence, time.Until(b.latest)))
	if err := b.control.SetReadDeadline(deadline); err != nil && !errors.Is(err, http.ErrNotSupported) {
		return 0, err
	}
	defer b.control.SetReadDeadline(time.Time{}) //nolint:errcheck // it was just set
	return b.ReadCloser.Read(p)
}

// documents looks up a tenant's uploads, and names them for one run.
func (s *server) documents(ctx context.Context, tenant string, ids []string) (documents []storage.Upload, err error) {
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		u, err := s.parts.Uploads.Describe(ctx, tenant, id)
		if err != nil {
			return nil, err
		}
		documents = append(documents, u)
	}
	distinguish(documents)
	return documents, nil
}
