package extract

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
)

// edition must be raised by any change to what [Read] makes of a file.
const edition = 2

// Version names this reader with the programs that it has to help it. What was
// read under another Version must be read again: a file may now give other text,
// or some where it gave none. The programs are looked for once in a process.
func Version() string { return version() }

var version = sync.OnceValue(findVersion)

func findVersion() string {
	tesseract, _ := ocr.Find(context.Background())
	return fmt.Sprintf("%d, Tesseract %s with %v, LibreOffice %s without %v",
		edition, stampOf(tesseract.Path), tesseract.Languages, stampOf(libreoffice.Path()), libreoffice.MissingParts())
}

// stampOf tells one build of a program from another without running it.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().Unix())
}
