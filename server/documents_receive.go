package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/fair"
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
	// uploadsAtOnce is how many of one tenant's may be on their way to the disk, and
	// how many may be in memory but for those of newcomers.
	uploadsAtOnce = 4
)

// formInput takes the request as it is, since huma would hold a whole form in
// temporary files before any limit on one document is applied.
type formInput struct {
	r *http.Request
	w http.ResponseWriter
}

func (in *formInput) Resolve(ctx huma.Context) []error {
	in.r, in.w = humago.Unwrap(ctx)
	return nil
}

// handleForm is [handle] for a route that takes documents.
func handleForm[In, Out any](r route, handler func(context.Context, caller, *In) (*Out, error)) {
	r.op.DefaultStatus = http.StatusCreated
	handle(r, handler)
	// The form is described afterwards, or huma would read it.
	file := &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	form := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": file}}
	body := &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: form}}}
	r.api.OpenAPI().Paths[r.op.Path].Post.RequestBody = body
}

// files yields the parts of the form, or else one error.
func (in *formInput) files() iter.Seq2[*multipart.Part, error] {
	return func(yield func(*multipart.Part, error) bool) {
		in.r.Body = timedBody{in.r.Body, http.NewResponseController(in.w), time.Now().Add(uploadTime)}
		form, err := in.r.MultipartReader()
		if err != nil {
			yield(nil, huma.Error415UnsupportedMediaType("send documents as multipart/form-data, such as with curl -F file=@report.pdf"))
			return
		}
		for count := 0; ; count++ {
			part, err := form.NextPart()
			switch {
			case err == io.EOF && count > 0: //nolint:errorlint // a form that is cut short wraps it
				return
			case err == io.EOF: //nolint:errorlint // as above
				err = shirabe.Invalid("the form has no file")
			case err != nil:
				err = unreadableForm(err)
			case part.FileName() == "":
				err = shirabe.Invalid("the form's field %.64q is not a file; send only files, each with its name", part.FormName())
			case count == maxDocuments:
				err = shirabe.Invalid("the form has more than %d files; send fewer at once", maxDocuments)
			}
			if !yield(part, err) || err != nil {
				return
			}
		}
	}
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

// A receiver takes in documents, and limits the disk and the memory that they take.
type receiver struct {
	maxBytes        int64
	defaultEncoding string
	// inMemory has a place for each document that is on its way to the database.
	inMemory *fair.Pool
	// arriving maps each tenant to a *fair.Pool, with a place for each document that
	// is on its way to the disk.
	arriving sync.Map
}

func newReceiver(maxBytes int64, defaultEncoding string) *receiver {
	const forNewcomers = 2
	return &receiver{maxBytes: maxBytes, defaultEncoding: defaultEncoding, inMemory: fair.NewPool(uploadsAtOnce, forNewcomers)}
}

// receive checks each document of a form, and calls store with it. It stops at the first
// error, and those before it stay stored.
func (r *receiver) receive(ctx context.Context, tenant string, in *formInput, encoding string, store func(storage.NewDocument) error) error {
	if err := checkEncoding(encoding); err != nil {
		return err
	}
	for part, err := range in.files() {
		if err != nil {
			return err
		}
		name, err := baseName(part.FileName())
		if err != nil {
			return err
		}
		if secret.IsFile(name) {
			detail := fmt.Sprintf("a file named %q may hold secrets, and is never read; rename it if it holds none", name)
			return refuse(http.StatusUnprocessableEntity, "secret", detail)
		}
		err = r.receiveFile(ctx, tenant, name, part, func(content []byte) error {
			return store(storage.NewDocument{Name: name, Encoding: encoding, DefaultEncoding: r.defaultEncoding, Content: content})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func checkEncoding(name string) error {
	if extract.CheckEncoding(name) != nil {
		return shirabe.Invalid("there is no encoding %.40q; use a name such as shift_jis, euc-jp, utf-16le or windows-1252", name)
	}
	return nil
}

func (r *receiver) receiveFile(ctx context.Context, tenant, name string, part io.Reader, store func(content []byte) error) error {
	ofTenant, _ := r.arriving.LoadOrStore(tenant, fair.NewPool(uploadsAtOnce, 0))
	place, err := ofTenant.(*fair.Pool).Take(ctx)
	if err != nil {
		return err
	}
	defer place.Release()
	spool, err := newSpool()
	if err != nil {
		return err
	}
	defer spool.discard()
	size, err := io.Copy(spool, io.LimitReader(part, r.maxBytes+1))
	_, diskFailed := errors.AsType[*fs.PathError](err)
	switch {
	case diskFailed:
		return err
	case err != nil:
		return unreadableForm(err)
	case size == 0:
		return refuse(http.StatusUnprocessableEntity, "empty", name+" is empty")
	case size > r.maxBytes:
		detail := fmt.Sprintf("%s is larger than the limit of %d bytes; split it", name, r.maxBytes)
		return refuse(http.StatusRequestEntityTooLarge, "too_large", detail).with(figures{LimitBytes: r.maxBytes})
	}

	// Only now does it take a place that all tenants share, so a slow sender holds none.
	return r.inMemory.Do(ctx, func() error {
		content := make([]byte, size)
		if _, err := spool.ReadAt(content, 0); err != nil {
			return err
		}
		if err := fair.Compute(ctx, func() { content = withoutSecrets(content) }); err != nil {
			return err
		}
		return store(content)
	})
}

// withoutSecrets masks those in a text file. Claude is told when it meets a mask.
func withoutSecrets(content []byte) []byte {
	if !strings.HasPrefix(http.DetectContentType(content), "text/") {
		return content
	}
	masked, count := secret.Mask(string(content))
	if count == 0 {
		return content
	}
	return []byte(masked)
}

// A spool is a private temporary file. It loses its name at once, so that not even a
// kill leaves it behind. Windows refuses that, and there it is removed when discarded.
type spool struct {
	*os.File
	isNamed bool
}

func newSpool() (spool, error) {
	file, err := os.CreateTemp("", "shirabe-upload-")
	if err != nil {
		return spool{}, err
	}
	return spool{File: file, isNamed: os.Remove(file.Name()) != nil}, nil
}

func (s spool) discard() {
	_ = s.Close() // what it holds is not wanted
	if s.isNamed {
		_ = os.Remove(s.Name())
	}
}
