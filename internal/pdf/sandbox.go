package pdf

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/klippa-app/go-pdfium"

	"github.com/shirabe-agent/shirabe/internal/fair"
)

// timeLimits say when a PDF is given up.
type timeLimits struct {
	step  time.Duration // for opening the file, and for each page
	whole time.Duration
}

var defaultLimits = timeLimits{step: 15 * time.Second, whole: 5 * time.Minute}

func (l timeLimits) exceeded() error {
	return LimitError(fmt.Sprintf("the PDF hit the time limit of %v a page or %v in all", l.step, l.whole))
}

// These bound the memory of the whole process. Further PDFs wait their turn.
const (
	maxOrdinarySandboxes = 4
	// spareSandboxes are for owners who have none, since one page can take long.
	spareSandboxes = 2
	maxSandboxes   = maxOrdinarySandboxes + spareSandboxes
)

// sandboxes has room for two even on one core, so that a long PDF does not hold up a short one.
var sandboxes = fair.NewPool(min(max(runtime.GOMAXPROCS(0), 2), maxOrdinarySandboxes), spareSandboxes)

// A sandbox is a PDFium of its own with one file open. It reaches no network and
// no file but fonts, and is thrown away after use, so one PDF cannot affect the next.
type sandbox struct {
	*library
	instance pdfium.Pdfium
	document pointer
	form     pointer // the document's form, once a field has been read
	// firstChild gives where in each long list of tags the last page began.
	firstChild map[childList]int

	limits timeLimits
	timer  *time.Timer
}

// withSandbox waits for a place and calls use with the file open.
func withSandbox(ctx context.Context, e *engine, file []byte, limits timeLimits, use func(*sandbox) error) error {
	place, err := sandboxes.Take(ctx)
	if err != nil {
		return err
	}
	return e.run(ctx, place, file, limits, use)
}

// run is withSandbox for a caller that holds a place, which it releases. The sandbox
// stops when ctx ends, or when a step takes too long.
func (e *engine) run(ctx context.Context, place *fair.Place, file []byte, limits timeLimits, use func(*sandbox) error) error {
	defer place.Release()
	pool, err := e.pool(ctx, place.Number())
	if err != nil {
		return err
	}
	instance, err := pool.GetInstanceWithContext(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("starting the PDF reader: %w", err)
	}
	defer instance.Close()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limits.step, func() { cancel(limits.exceeded()) })
	defer timer.Stop()

	s := &sandbox{library: newLibrary(ctx, instance), instance: instance, firstChild: map[childList]int{}, limits: limits, timer: timer}
	err = s.open(file)
	if err == nil {
		err = use(s)
	}
	if s.err != nil && !errors.Is(err, s.err) {
		return s.err // the cause of whatever else went wrong
	}
	return err
}

func (s *sandbox) open(file []byte) error {
	const passwordError, securityError = 4, 5
	s.document = s.call(loadMemDocument, s.copyIn(file), uint32(len(file)), 0)
	if s.document != 0 {
		return nil
	}
	if code := s.call(getLastError); code == passwordError || code == securityError {
		return ErrEncrypted
	}
	return ErrDamaged
}

// startStep gives the sandbox the time for one more page.
func (s *sandbox) startStep() { s.timer.Reset(s.limits.step) }

func (s *sandbox) pageCount() int { return s.count(getPageCount, s.document) }

// checkPage reports a page number, counted from 1, that the document does not have.
func (s *sandbox) checkPage(number int) error {
	if last := s.pageCount(); number < 1 || number > last {
		return fmt.Errorf("there is no page %d; the last is %d", number, last)
	}
	return nil
}

// documentForm returns the handle through which form fields are read and drawn.
func (s *sandbox) documentForm() pointer {
	if s.form == 0 {
		// This is FPDF_FORMFILLINFO at version 1, with none of its callbacks.
		info := make([]byte, 256)
		info[0] = 1
		s.form = s.call(initForm, s.document, s.copyIn(info))
	}
	return s.form
}
