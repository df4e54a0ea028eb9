// Package libreoffice has LibreOffice turn a file of an old or open format into a
// DOCX, XLSX or PPTX file.
//
// Each file gets a new process with a profile of its own, in which macros are
// off, links are never updated, and there is no way to open a web address.
package libreoffice

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/program"
)

// A Format is one that LibreOffice reads for us.
type Format struct {
	// Name says what a file of this format is, as in "an RTF file".
	Name string
	// filter names LibreOffice's reader, so that it does not guess among its hundreds.
	filter string
	// target is the extension of the format that it is turned into.
	target string
}

// The formats.
var (
	Word             = Format{"an old Word file", "MS Word 97", "docx"}
	Excel            = Format{"an old Excel file", "MS Excel 97", "xlsx"}
	PowerPoint       = Format{"an old PowerPoint file", "MS PowerPoint 97", "pptx"}
	RTF              = Format{"an RTF file", "Rich Text Format", "docx"}
	BinaryExcel      = Format{"a binary Excel workbook", "Calc MS Excel 2007 Binary", "xlsx"}
	WordXML          = Format{"a Word 2003 XML file", "MS Word 2003 XML", "docx"}
	ExcelXML         = Format{"an Excel 2003 XML file", "MS Excel 2003 XML Orcus", "xlsx"}
	Text             = Format{"an OpenDocument text", "writer8", "docx"}
	Spreadsheet      = Format{"an OpenDocument spreadsheet", "calc8", "xlsx"}
	Presentation     = Format{"an OpenDocument presentation", "impress8", "pptx"}
	FlatText         = Format{Text.Name, "OpenDocument Text Flat XML", "docx"}
	FlatSpreadsheet  = Format{Spreadsheet.Name, "OpenDocument Spreadsheet Flat XML", "xlsx"}
	FlatPresentation = Format{Presentation.Name, "OpenDocument Presentation Flat XML", "pptx"}
)

// maxResult bounds the file that LibreOffice writes.
const maxResult = 128 << 20

// Each process takes some hundreds of megabytes.
var limiter = program.NewLimiter(2, 2*time.Minute)

//go:embed settings.xcu
var settings []byte

// Path returns where LibreOffice is installed, or "". Its installers for macOS and
// Windows do not put it on the PATH.
func Path() string {
	return program.Find("soffice", "libreoffice",
		"/Applications/LibreOffice.app/Contents/MacOS/soffice", `C:\Program Files\LibreOffice\program\soffice.com`)
}

// MissingParts names the parts that are not installed, where a system packs them
// one by one. It can then start, but not open their files.
func MissingParts() []string {
	path, _ := filepath.EvalSymlinks(Path())
	parts := []string{"Writer", "Calc", "Impress", "Math"}
	missing := slices.DeleteFunc(slices.Clone(parts), func(part string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(path), "s"+strings.ToLower(part)))
		return err == nil
	})
	if len(missing) == len(parts) { // it is all in one
		return nil
	}
	return missing
}

// Convert returns data as a DOCX, XLSX or PPTX file. Without LibreOffice, the
// error is a [document.ErrUnsupported] that says what to do.
func Convert(ctx context.Context, data []byte, format Format) ([]byte, error) {
	path := Path()
	if path == "" {
		return nil, fmt.Errorf("%w: %s; install LibreOffice to read it, or save it as .%s", document.ErrUnsupported, format.Name, format.target)
	}
	if format == RTF {
		data = withoutPictureFields(data)
	}
	var result []byte
	err := limiter.Do(ctx, func(ctx context.Context) (err error) {
		result, err = convert(ctx, path, data, format)
		return err
	})
	if errors.Is(err, program.ErrTimeLimit) {
		return nil, fmt.Errorf("%w: LibreOffice hit the time limit of %v; save the file as .%s", document.ErrTooLarge, limiter.Timeout, format.target)
	}
	if err == nil && format == RTF {
		return withOwnPicturesOnly(result, data)
	}
	return result, err
}

func convert(ctx context.Context, path string, data []byte, format Format) ([]byte, error) {
	dir, err := os.MkdirTemp("", "shirabe-convert-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	profile, input := filepath.Join(dir, "profile"), filepath.Join(dir, "file")
	if err := os.MkdirAll(filepath.Join(profile, "user"), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(profile, "user", "registrymodifications.xcu"), settings, 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(input, data, 0o600); err != nil {
		return nil, err
	}

	profileURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	cmd := program.Command(ctx, path, []string{
		"-env:UserInstallation=" + profileURL.String(), "--headless", "--norestore", "--nolockcheck",
		"--infilter=" + format.filter, "--convert-to", format.target, "--outdir", dir, input,
	})
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "HOME="+dir, "TMPDIR="+dir, "TEMP="+dir, "LC_ALL=C.UTF-8")
	// Films are played by GStreamer, which has ways of its own to open an address.
	cmd.Env = append(cmd.Env, "GST_PLUGIN_SYSTEM_PATH_1_0=")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%w, or LibreOffice failed on it: %w", document.ErrCorrupt, err)
	}
	return readResult(input+"."+format.target, format)
}

// readResult reads what LibreOffice wrote. It ends with success even if it wrote nothing.
func readResult(path string, format Format) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w: LibreOffice could not open it as %s; if it is sound, check with `shirabe doctor` that all of LibreOffice is installed",
			document.ErrCorrupt, format.Name)
	}
	defer file.Close()
	result, err := io.ReadAll(io.LimitReader(file, maxResult+1))
	if len(result) > maxResult {
		return nil, document.OverLimit("the converted file", maxResult)
	}
	return result, err
}
