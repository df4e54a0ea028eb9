package files

import (
	"github.com/shirabe-agent/shirabe"
)

type picturedSource = shirabe.Attachment

func pictured(source shirabe.Source, _ string, image []byte) picturedSource {
	return shirabe.Attachment{Name: place(source.Location, source.Page), Data: image}
}

func shown(pictures ...picturedSource) shirabe.ToolResult {
	return shirabe.ToolResult{Attachments: pictures}
}
