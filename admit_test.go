package shirabe_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"slices"
	"strconv"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// strip is a PNG that is one pixel high.
func strip(width int) shirabe.Attachment {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		panic(err)
	}
	return shirabe.Attachment{Name: strconv.Itoa(width) + ".png", Data: data.Bytes()}
}

func padded(a shirabe.Attachment, size int) shirabe.Attachment {
	a.Data = append(a.Data, make([]byte, size-len(a.Data))...)
	return a
}

func TestAttachmentsThatTheAPIWouldRefuse(t *testing.T) {
	type list = []shirabe.Attachment
	encrypted := shirabe.Attachment{Name: "a.pdf", Data: []byte("%PDF-1.4\nxref\ntrailer<</Encrypt 9 0 R>>\nstartxref\n9\n%%EOF")}
	cloud := shirabe.Platform{Name: "cloud", MaxImageBytes: 400_000, MaxRequestBytes: 1_500_000}
	for _, tt := range []struct {
		name          string
		platform      shirabe.Platform
		first, second list
		refusal       string
	}{
		{name: "the widest image", second: list{strip(8000)}},
		{name: "a wider one", second: list{strip(8001)}, refusal: "8001 by 1 pixels"},
		{name: "20 large images", first: slices.Repeat(list{strip(2001)}, 19), second: list{strip(2001)}},
		{name: "21 small images", first: slices.Repeat(list{strip(2000)}, 20), second: list{strip(2000)}},
		{name: "21 with a large one earlier", first: list{strip(2001)}, second: slices.Repeat(list{strip(10)}, 20), refusal: "2000 pixels"},
		{name: "an encrypted PDF", second: list{encrypted}, refusal: "encrypted"},
		{name: "a platform's largest image", platform: cloud, second: list{padded(strip(10), 300_000)}},
		{name: "a larger one", platform: cloud, second: list{padded(strip(10), 300_001)}, refusal: "on cloud an image can have 0.3 MB"},
		{name: "a platform's request", platform: cloud, first: slices.Repeat(list{padded(strip(10), 300_000)}, 2), second: list{padded(strip(10), 300_000)}, refusal: "1.5 MB in a request"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say("Seen.") })
			srv.SetRules(ct.Rules{MaxImageBytes: tt.platform.MaxImageBytes, MaxRequestBytes: tt.platform.MaxRequestBytes})
			client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, Platform: tt.platform}))
			talk := newAgent(t, srv, shirabe.Config{Client: client}).NewConversation()
			ran(talk.Run(t.Context(), "Look.", shirabe.Attach(tt.first...))).done(t, "Seen.")
			second := ran(talk.Run(t.Context(), "Look again.", shirabe.Attach(tt.second...)))
			if tt.refusal == "" {
				second.done(t, "Seen.")
				return
			}
			wantInvalid(t, second.err, tt.refusal)
			ran(talk.Run(t.Context(), "Never mind.")).done(t, "Seen.")
		})
	}
}

func TestAToolCannotSendTheImageThatBreaksTheConversation(t *testing.T) {
	look := shirabe.NewTool("look", "Show a picture.", func(context.Context, word) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Attachments: []shirabe.Attachment{strip(2400)}}, nil
	}, shirabe.ReadOnly())
	var calls []ct.Block
	for i := range 21 {
		calls = append(calls, ct.ToolUse("look", input(strconv.Itoa(i))))
	}
	srv := serve(t, ct.Turn(calls[:10]...), ct.Turn(calls[10:]...), ct.Say("Seen."))
	res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(look)}).Run(t.Context(), "Look at all of them.")).done(t, "Seen.")
	failed := slices.DeleteFunc(res.ToolCalls, func(c shirabe.ToolCall) bool { return !c.IsError })
	if len(failed) != 1 {
		t.Fatalf("%d calls failed, want only the last to finish", len(failed))
	}
	contains(t, "the result", failed[0].Result, "over 20 images")
}
