package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

// A kept document is a file of the cache: a [keptHeader] on one line, and then the
// encoded document. It is named after the document's real path, so every set of
// roots that has the document shares it.
type keptHeader struct {
	Path   string          `json:"path"`
	Stamp  int64           `json:"stamp"`
	Masked extract.Masking `json:"masked"`
	Digest string          `json:"digest,omitempty"`
}

func keptPath(cache, realPath string) string {
	return filepath.Join(cache, keptFolder, hashName(realPath))
}

// keep writes a document to the cache, in place of any earlier version.
func keep(cache string, doc *document) error {
	header, err := json.Marshal(keptHeader{doc.name, doc.stamp, doc.Masked, doc.Digest})
	if err != nil {
		return err
	}
	encoded, err := model.Encode(*doc.model())
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Join(cache, keptFolder), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, headerErr := file.Write(append(header, '\n'))
	_, err = file.Write(encoded)
	if err := errors.Join(headerErr, err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), keptPath(cache, doc.name))
}

// loadKept returns an error if the cache lacks that version, or has it damaged.
func loadKept(cache string, v version) (*document, error) {
	path := keptPath(cache, v.name)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	line, encoded, _ := bytes.Cut(data, []byte("\n"))
	var header keptHeader
	if json.Unmarshal(line, &header) != nil || header.Stamp != v.stamp {
		return nil, model.ErrStale
	}
	doc, err := model.Decode(encoded)
	if err != nil {
		return nil, err
	}
	markUsed(path)
	return &document{extract.Document{Document: doc, Masked: header.Masked, Digest: header.Digest}, v}, nil
}

// keptSource returns the real path of the document that a kept file is a copy of.
func keptSource(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var header keptHeader
	err = json.NewDecoder(bufio.NewReader(file)).Decode(&header)
	return header.Path, err
}
