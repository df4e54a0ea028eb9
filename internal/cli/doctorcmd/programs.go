package doctorcmd

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
)

// Neither program is required, so the lack of one is no failure.

func checkOCR(ctx context.Context) []finding {
	const name = "ocr"
	engine, err := ocr.Find(ctx)
	if errors.Is(err, ocr.ErrNotInstalled) {
		return []finding{unchecked(name, "scans cannot be searched; "+err.Error())}
	}
	if err != nil {
		return []finding{failed(name, err)}
	}
	missing := slices.DeleteFunc([]string{ocr.English, ocr.Japanese, ocr.JapaneseVertical}, func(language string) bool {
		return slices.Contains(engine.Languages, language)
	})
	if len(missing) > 0 {
		return []finding{unchecked(name, "Tesseract at "+engine.Path+" cannot read all scans; install its data for "+strings.Join(missing, ", "))}
	}
	return []finding{passed(name, "Tesseract at "+engine.Path+" reads scans in Japanese and English")}
}

func checkOffice(context.Context) []finding {
	const name, formats = "office", ".doc, .xls, .ppt, .rtf and OpenDocument files"
	path := libreoffice.Path()
	if path == "" {
		return []finding{unchecked(name, formats+" cannot be read; install LibreOffice to read them")}
	}
	if missing := libreoffice.MissingParts(); len(missing) > 0 {
		return []finding{unchecked(name, "LibreOffice at "+path+" cannot read all files; install its "+strings.Join(missing, ", "))}
	}
	return []finding{passed(name, "LibreOffice at "+path+" reads "+formats)}
}
