package extract

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
)

// Edition must be raised by any change to what [Read] makes of a file.
const Edition = 5

// Version names this reader with the programs that it has to help it. What was
// read under another Version must be read again: a file may now give other text,
// or some where it gave none. The programs are looked for once in a process.
func Version() string { return version() }

var version = sync.OnceValue(findVersion)

func findVersion() string {
	tesseract, _ := ocr.Find(context.Background())
	return fmt.Sprintf("%d, Tesseract %s with %v, LibreOffice %s without %v",
		Edition, stampOf(tesseract.Path), tesseract.Languages, stampOf(libreoffice.Path()), libreoffice.MissingParts())
}

// Helpers counts what this reader has to help it: the languages of OCR and the parts of
// LibreOffice. Unlike [Version], it is the same on machines that are set up alike.
func Helpers() int { return helpers() }

var helpers = sync.OnceValue(func() int {
	const officeParts = 4
	tesseract, _ := ocr.Find(context.Background())
	count := len(tesseract.Languages)
	if libreoffice.Path() != "" {
		count += officeParts - len(libreoffice.MissingParts())
	}
	return count
})

// stampOf tells one build of a program from another without running it.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().Unix())
}
