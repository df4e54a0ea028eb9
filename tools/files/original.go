package files

import (
	"context"
	"fmt"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
)

// Original returns the file at the location of a source as it is now, with no
// secret masked. It is for report.Options.Original, and reads only what the tools could.
func (f *Folder) Original(ctx context.Context, location string) ([]byte, error) {
	e, err := f.tree.resolve(location)
	if err != nil {
		return nil, fmt.Errorf("cannot read %.200q: %w", location, cause(err))
	}
	return f.bytes(ctx, e)
}

// layout returns that of some passages of a page. It names the version of the file,
// so that a report can draw the page, unless a picture would show a secret.
func (d *document) layout(page int, passages []string, spans []model.Span) *shirabe.Layout {
	layout := sourcelayout.Of(d.model(), page, passages, spans)
	if layout != nil {
		layout.Digest = d.DigestToDraw(page)
	}
	return layout
}
