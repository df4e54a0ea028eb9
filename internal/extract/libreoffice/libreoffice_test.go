package libreoffice

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
)

func needLibreOffice(t *testing.T) {
	t.Helper()
	if Path() == "" {
		t.Skip("LibreOffice is not installed")
	}
}

const privateText = "Not for this document"

// followed converts a file whose links lead to a server and a folder of the test's
// own, and returns what came of them.
func followed(t *testing.T, name string, format Format) []string {
	t.Helper()
	var mu sync.Mutex
	var events []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, r.Method+" "+r.URL.Path)
		http.NotFound(w, r)
	}))
	defer server.Close()

	folder := t.TempDir()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 37, 41))); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{"private.txt": privateText, "private.rtf": `{\rtf1 ` + privateText + "}", "private.png": picture.String()} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	template, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	file := strings.NewReplacer("SERVER", server.URL, "FOLDER", "file://"+filepath.ToSlash(folder)).Replace(string(template))
	result, err := Convert(t.Context(), []byte(file), format)
	if err != nil {
		t.Fatal(err)
	}

	mu.Lock()
	defer mu.Unlock()
	if _, err := os.Stat(filepath.Join(folder, "macro-ran")); err == nil {
		events = append(events, "the macro ran")
	}
	hasOwnText := false
	for name, data := range unzip(t, result) {
		hasOwnText = hasOwnText || strings.Contains(data, "Saved text")
		size, _, _ := image.DecodeConfig(strings.NewReader(data))
		if strings.Contains(data, privateText) || size.Width == 37 && size.Height == 41 {
			events = append(events, "a private file is in "+name)
		}
	}
	if !hasOwnText {
		t.Error("the file's own text was lost")
	}
	return events
}

func unzip(t *testing.T, data []byte) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{}
	for _, part := range archive.File {
		content, _ := fs.ReadFile(archive, part.Name)
		parts[part.Name] = string(content)
	}
	return parts
}

func TestNoLinkIsFollowedAndNoMacroRuns(t *testing.T) {
	needLibreOffice(t)
	for name, format := range map[string]Format{"links.fodt": FlatText, "links.fods": FlatSpreadsheet, "links.fodp": FlatPresentation, "links.rtf": RTF} {
		t.Run(name, func(t *testing.T) {
			if events := followed(t, name, format); len(events) > 0 {
				t.Errorf("%q", events)
			}
		})
	}
}

// This shows that the test above can fail.
func TestLinksAreFollowedWithoutTheSettings(t *testing.T) {
	needLibreOffice(t)
	kept := settings
	defer func() { settings = kept }()
	settings = []byte(`<oor:items xmlns:oor="http://openoffice.org/2001/registry"/>`)
	events := followed(t, "links.fodt", FlatText)
	if len(events) == 0 {
		t.Skip("this LibreOffice follows no links by default")
	}
	t.Logf("%q", events)
}

func TestRTFKeepsItsOwnPicture(t *testing.T) {
	needLibreOffice(t)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	result, err := Convert(t.Context(), fmt.Appendf(nil, `{\rtf1 a{\pict\pngblip\picwgoal100\pichgoal100 %X}\par}`, picture.Bytes()), RTF)
	if err != nil {
		t.Fatal(err)
	}
	if unzip(t, result)["word/media/image1.png"] != picture.String() {
		t.Error("the picture was lost")
	}
}

func TestTimeLimitLeavesNothingBehind(t *testing.T) {
	needLibreOffice(t)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	kept := limiter.Timeout
	defer func() { limiter.Timeout = kept }()
	limiter.Timeout = 100 * time.Millisecond
	_, err := Convert(t.Context(), []byte(`{\rtf1 `+strings.Repeat(`text\par `, 500_000)+"}"), RTF)
	if !errors.Is(err, document.ErrTooLarge) || !strings.Contains(err.Error(), "time limit") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
