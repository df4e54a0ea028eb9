package files

import (
	"context"
	"errors"

	"github.com/shirabe-agent/shirabe"
)

type picturedSource = shirabe.Attachment

func pictured(source shirabe.Source, _ string, image []byte) picturedSource {
	return shirabe.Attachment{Name: place(source.Location, source.Page), Data: image}
}

func shown(pictures ...picturedSource) shirabe.ToolResult {
	return shirabe.ToolResult{Attachments: pictures}
}

func officePicture(context.Context, []byte, string) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
