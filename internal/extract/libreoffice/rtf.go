package libreoffice

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

// LibreOffice's reader of RTF copies in any picture on this machine that a field
// names, and has no setting against that. So such fields are spoiled beforehand,
// and since RTF can spell their name in endless ways, the result is checked too.

var pictureField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\\fldinst[^}]{0,500}?)INCLUDEPICTURE`)
})

func withoutPictureFields(rtf []byte) []byte {
	return pictureField().ReplaceAll(rtf, []byte("${1}UNKNOWNPICTURE"))
}

// withOwnPicturesOnly returns docx without the pictures whose bytes are not in rtf.
func withOwnPicturesOnly(docx, rtf []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(docx), int64(len(docx)))
	if err != nil {
		return nil, err
	}
	digits := bytes.ToLower(bytes.Join(bytes.Fields(rtf), nil))
	var result bytes.Buffer
	w := zip.NewWriter(&result)
	for _, part := range archive.File {
		if strings.HasPrefix(part.Name, "word/media/") && !isWrittenIn(digits, archive, part) {
			continue
		}
		if err := w.Copy(part); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return result.Bytes(), err
}

// isWrittenIn reports whether digits has all of a part in hexadecimal.
func isWrittenIn(digits []byte, archive fs.FS, part *zip.File) bool {
	if part.UncompressedSize64 > uint64(len(digits)/2) {
		return false
	}
	data, err := fs.ReadFile(archive, part.Name)
	return err == nil && bytes.Contains(digits, hex.AppendEncode(nil, data))
}
