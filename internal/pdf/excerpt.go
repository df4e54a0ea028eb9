package pdf

import (
	"context"
	"fmt"
	"strconv"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"
)

// Excerpt returns one page, counted from 1, as a PDF of its own.
func Excerpt(ctx context.Context, file []byte, number int) ([]byte, error) {
	var excerpt []byte
	err := withSandbox(ctx, textEngine, file, defaultLimits, func(s *sandbox) (err error) {
		if err := s.checkPage(number); err != nil {
			return err
		}
		// Saving needs go-pdfium's callbacks, and its calls do not take our context.
		killed := make(chan struct{})
		spare := context.AfterFunc(s.ctx, func() {
			defer close(killed)
			_ = s.instance.Kill()
		})
		excerpt, err = copyPage(s.instance, file, number)
		if !spare() {
			<-killed
			return context.Cause(s.ctx)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return nil
	})
	return excerpt, err
}

func copyPage(instance pdfium.Pdfium, file []byte, number int) ([]byte, error) {
	from, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return nil, err
	}
	to, err := instance.FPDF_CreateNewDocument(&requests.FPDF_CreateNewDocument{})
	if err != nil {
		return nil, err
	}
	pages := requests.FPDF_ImportPages{Source: from.Document, Destination: to.Document, PageRange: new(strconv.Itoa(number))}
	if _, err := instance.FPDF_ImportPages(&pages); err != nil {
		return nil, err
	}
	saved, err := instance.FPDF_SaveAsCopy(&requests.FPDF_SaveAsCopy{Document: to.Document})
	if err != nil {
		return nil, err
	}
	return *saved.FileBytes, nil
}
