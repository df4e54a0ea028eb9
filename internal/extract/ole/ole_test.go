package ole_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
	"github.com/shirabe-agent/shirabe/internal/extract/ole/oletest"
)

const dragged = "\x00\x00\x00\x00\x02\x00fees.csv\x00C:\\fees.csv\x00\x00\x00\x03\x00\x02\x00\x00\x00x\x00\x03\x00\x00\x00a,b"

func TestOpen(t *testing.T) {
	for _, tt := range []struct {
		stream, content string
		want            ole.Content
		err             error
	}{
		{stream: "WordDocument", want: ole.Content{Kind: ole.Word}},
		{stream: "WordDocument", content: strings.Repeat("\x01", 12), err: document.ErrEncrypted},
		{stream: "Workbook", content: "\x09\x08\x01\x00x\x2f\x00\x00\x00", want: ole.Content{Kind: ole.Excel, Locked: true}},
		{stream: "\x01Ole10Native", content: dragged, want: ole.Content{Kind: ole.Wrapped, Name: ".csv", Data: []byte("a,b")}},
		{stream: "CONTENTS", content: "%PDF-", want: ole.Content{Kind: ole.Wrapped, Data: []byte("%PDF-")}},
		{stream: "__properties_version1.0", err: document.ErrUnsupported},
	} {
		got, err := ole.Open([]byte(oletest.File(tt.stream, tt.content)))
		data := strings.TrimRight(string(got.Data), "\x00")
		if !errors.Is(err, tt.err) || got.Kind != tt.want.Kind || got.Locked != tt.want.Locked || got.Name != tt.want.Name || data != string(tt.want.Data) {
			t.Errorf("%q: got %.200v and %v", tt.stream, got, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(oletest.File("\x01Ole10Native", dragged))
	f.Fuzz(func(t *testing.T, file string) {
		if got, _ := ole.Open([]byte(file)); len(got.Data) > len(file) {
			t.Errorf("%d bytes came out of %d", len(got.Data), len(file))
		}
	})
}
