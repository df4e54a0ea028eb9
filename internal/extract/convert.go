package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
	"github.com/shirabe-agent/shirabe/internal/extract/office"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
)

const (
	openDocumentType = "application/vnd.oasis.opendocument."
	// maxManifest bounds the list of an OpenDocument file's parts.
	maxManifest = 1 << 20
)

// asOffice returns a file of any office format as a DOCX, XLSX or PPTX file, which
// it may be already.
func asOffice(ctx context.Context, f file) ([]byte, error) {
	if f.startsWith(ole.Magic) {
		content, err := ole.Open(f.data)
		if err != nil {
			return nil, err
		}
		return convertOld(ctx, f.data, content)
	}
	format, needsConverting := f.officeText()
	if f.startsWith(zipMagic) {
		var err error
		format, needsConverting, err = zippedFormat(f.data)
		if err != nil {
			return nil, err
		}
	}
	if !needsConverting {
		return f.data, nil
	}
	return libreoffice.Convert(ctx, f.data, format)
}

func convertOld(ctx context.Context, data []byte, content ole.Content) ([]byte, error) {
	switch content.Kind {
	case ole.Word:
		return libreoffice.Convert(ctx, data, libreoffice.Word)
	case ole.PowerPoint:
		return libreoffice.Convert(ctx, data, libreoffice.PowerPoint)
	case ole.Wrapped:
		return content.Data, nil
	}
	converted, err := libreoffice.Convert(ctx, data, libreoffice.Excel)
	if content.Locked && errors.Is(err, ErrCorrupt) {
		return nil, ErrEncrypted
	}
	return converted, err
}

// officeText returns the format of an office file that is written as text. Read
// as it is, such a file is mostly codes.
func (f file) officeText() (format libreoffice.Format, ok bool) {
	head := strings.TrimLeft(string(f.data[:min(len(f.data), 8<<10)]), "\ufeff \t\r\n")
	has := func(text string) bool { return strings.Contains(head, text) }
	switch {
	case strings.HasPrefix(head, `{\rtf`):
		return libreoffice.RTF, true
	case !strings.HasPrefix(head, "<?xml") || !f.isNamed("", ".fodt", ".fods", ".fodp", ".doc", ".xls"):
		return format, false
	case has(`mimetype="` + openDocumentType + "text"):
		return libreoffice.FlatText, true
	case has(`mimetype="` + openDocumentType + "spreadsheet"):
		return libreoffice.FlatSpreadsheet, true
	case has(`mimetype="` + openDocumentType + "presentation"):
		return libreoffice.FlatPresentation, true
	case has("urn:schemas-microsoft-com:office:spreadsheet"):
		return libreoffice.ExcelXML, true
	case has("schemas.microsoft.com/office/word/2003/wordml"):
		return libreoffice.WordXML, true
	}
	return format, false
}

// zippedFormat returns the format of a zip archive that LibreOffice must convert.
// Any other archive, sound or not, is left to the reader of Office files.
func zippedFormat(data []byte) (format libreoffice.Format, ok bool, err error) {
	archive, _ := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if archive == nil {
		return format, false, nil
	}
	kind, isOpenDocument := strings.CutPrefix(startOfPart(archive, "mimetype", 100), openDocumentType)
	kind = strings.TrimSuffix(strings.TrimSpace(kind), "-template")
	switch {
	case startOfPart(archive, "xl/workbook.bin", 1) != "":
		format = libreoffice.BinaryExcel
	case !isOpenDocument:
		return format, false, nil
	case strings.Contains(startOfPart(archive, "META-INF/manifest.xml", maxManifest), "encryption-data"):
		return format, false, ErrEncrypted
	case kind == "text":
		format = libreoffice.Text
	case kind == "spreadsheet":
		format = libreoffice.Spreadsheet
	case kind == "presentation":
		format = libreoffice.Presentation
	default:
		return format, false, fmt.Errorf("%w: an OpenDocument file that is no text, spreadsheet or presentation; save it as PDF", ErrUnsupported)
	}
	var unpacked uint64
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, office.MaxUnpacked+1)
	}
	if unpacked > office.MaxUnpacked {
		return format, false, document.OverLimit("the unpacked document", office.MaxUnpacked)
	}
	return format, true, nil
}

var hiddenSection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<text:section [^>]*text:display="none"|text:is-hidden="true"`)
})

// losesHiding reports whether an OpenDocument file hides sections or fields,
// which LibreOffice converts to ordinary text.
func losesHiding(f file) bool {
	if format, _ := f.officeText(); format == libreoffice.FlatText {
		return hiddenSection().Match(f.data)
	}
	archive, _ := zip.NewReader(bytes.NewReader(f.data), int64(len(f.data)))
	return archive != nil && hiddenSection().MatchString(startOfPart(archive, "content.xml", MaxBytes))
}

// losesEquations reports whether an OpenDocument file has equations that its
// converted copy lacks. Without its Math program, LibreOffice drops them in silence.
func losesEquations(original, converted []byte) bool {
	before, _ := zip.NewReader(bytes.NewReader(original), int64(len(original)))
	after, _ := zip.NewReader(bytes.NewReader(converted), int64(len(converted)))
	if before == nil || after == nil || !strings.Contains(startOfPart(before, "META-INF/manifest.xml", maxManifest), openDocumentType+"formula") {
		return false
	}
	for _, part := range after.File {
		isText := part.Name == "word/document.xml" || strings.HasPrefix(part.Name, "ppt/slides/")
		if isText && strings.Contains(startOfPart(after, part.Name, MaxBytes), "<m:oMath") {
			return false
		}
	}
	return true
}

// startOfPart returns the first bytes of a file in an archive, or "" if it cannot be read.
func startOfPart(archive fs.FS, name string, size int64) string {
	part, err := archive.Open(name)
	if err != nil {
		return ""
	}
	defer part.Close()
	start, _ := io.ReadAll(io.LimitReader(part, size))
	return string(start)
}
