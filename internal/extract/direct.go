package extract

import (
	"context"

	"github.com/shirabe-agent/shirabe/internal/extract/charset"
	"github.com/shirabe-agent/shirabe/internal/extract/markdown"
	"github.com/shirabe-agent/shirabe/internal/extract/office"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
)

// These give a file's plain text, its cells or its pictures directly, without a Document.

// CheckEncoding reports whether name can be used as [Options.Encoding].
func CheckEncoding(name string) error { return charset.Check(name) }

// Text returns the bytes of a text file as UTF-8 with "\n" line ends. The
// encoding is as [Options.Encoding].
func Text(data []byte, encoding string) (string, error) {
	if err := charset.Check(encoding); err != nil {
		return "", err
	}
	return charset.Decode(data, encoding)
}

// Plain drops the marks and link targets from Markdown, as [markdown.Plain] does.
func Plain(text string) string { return markdown.Plain(text) }

// IsEncoded reports whether a file is valid text, yet mostly codes until it is
// read: a mail, RTF, or an office file saved as XML.
func IsEncoded(name string, data []byte) bool {
	kind := newFile(data, Options{Name: name}).format()
	return kind == formatMail || kind == formatOffice
}

// A Sheet is one sheet of a workbook.
type Sheet = office.Sheet

// A Number is a cell of a [Sheet] as it is stored.
type Number = office.Number

// A NumberFormat says how a [Number] is shown.
type NumberFormat = office.NumberFormat

// IsOffice reports whether data is in a container that Office files use.
func IsOffice(data []byte) bool {
	f := file{data: data}
	return f.startsWith(zipMagic) || f.startsWith(ole.Magic)
}

// Sheets returns the cells of a workbook, within the limits of [Read].
func Sheets(ctx context.Context, data []byte, keepNumbers bool) ([]Sheet, error) {
	data, err := asOffice(ctx, file{data: data})
	if err != nil {
		return nil, err
	}
	return office.Sheets(ctx, data, keepNumbers)
}

// Picture returns a picture in an Office file, as it is stored there. The part is
// the [document.Block.Part] of one of the document's Pictures.
func Picture(ctx context.Context, data []byte, part string) ([]byte, error) {
	data, err := asOffice(ctx, file{data: data})
	if err != nil {
		return nil, err
	}
	return office.Picture(ctx, data, part)
}
