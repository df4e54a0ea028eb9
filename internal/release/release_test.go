package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// No test here builds a binary: with a release's flags, that takes minutes.

var committed = time.Date(2026, 4, 1, 9, 30, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestArchives(t *testing.T) {
	files := []file{{"shirabe", 0o755, []byte("binary")}, {"LICENSE", 0o644, []byte("MIT")}}
	want := []string{"top/shirabe -rwxr-xr-x 2026-04-01 09:30:00 binary", "top/LICENSE -rw-r--r-- 2026-04-01 09:30:00 MIT"}
	describe := func(name string, info fs.FileInfo, r io.Reader) string {
		return fmt.Sprintf("%s %v %s %s", name, info.Mode(), info.ModTime().UTC().Format(time.DateTime), must(io.ReadAll(r)))
	}
	tarred, zipped := must(packTar("top", committed, files)), must(packZip("top", committed, files))

	var got []string
	entries := tar.NewReader(must(gzip.NewReader(bytes.NewReader(tarred.data))))
	for h, err := entries.Next(); !errors.Is(err, io.EOF); h, err = entries.Next() {
		got = append(got, describe(must(h, err).Name, h.FileInfo(), entries))
	}
	if tarred.name != "top.tar.gz" || !slices.Equal(got, want) {
		t.Errorf("%s holds %q", tarred.name, got)
	}

	got = nil
	for _, f := range must(zip.NewReader(bytes.NewReader(zipped.data), int64(len(zipped.data)))).File {
		got = append(got, describe(f.Name, f.FileInfo(), must(f.Open())))
	}
	if zipped.name != "top.zip" || !slices.Equal(got, want) {
		t.Errorf("%s holds %q", zipped.name, got)
	}

	inTokyo := committed.In(time.FixedZone("JST", 9*60*60))
	if !bytes.Equal(must(packTar("top", inTokyo, files)).data, tarred.data) || !bytes.Equal(must(packZip("top", inTokyo, files)).data, zipped.data) {
		t.Error("an archive depends on the time zone")
	}
}

func TestOnlyACommitIsReleased(t *testing.T) {
	built := func(version, modified string) *buildinfo.BuildInfo {
		return &buildinfo.BuildInfo{Main: debug.Module{Version: version}, Settings: []debug.BuildSetting{
			{Key: "vcs.time", Value: "2026-04-01T09:30:00Z"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	if s := must(stampOf(built("v1.2.3", "false"))); s.version != "v1.2.3" || !s.time.Equal(committed) {
		t.Errorf("got %v", s)
	}
	_, err := stampOf(built("v1.2.3+dirty", "true"))
	wantError(t, err, "git status")
	_, err = stampOf(&buildinfo.BuildInfo{Main: debug.Module{Version: "(devel)"}})
	wantError(t, err, "git clone")
}

func TestNoticesOfShirabe(t *testing.T) {
	// Another platform's modules may not have been downloaded.
	notices := string(must(target(runtime.GOOS + "/" + runtime.GOARCH).notices("../..")))
	for _, want := range []string{
		"\nGo go1.", "Additional IP Rights Grant",
		"The PDFium Authors", "The FreeType Project LICENSE", "Independent JPEG Group",
		"go mod download -json github.com/riverqueue/river@v", "Mozilla Public License Version 2.0",
		"--- NOTICE.txt ---\n\nAWS SDK for Go", "--- LICENSE-SQLITE ---", "--- inputrc/LICENSE ---",
	} {
		if !strings.Contains(notices, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	for _, not := range []string{"\ngithub.com/chromedp/chromedp", "\ngithub.com/shirabe-agent/shirabe", filepath.Dir(must(os.Getwd()))} {
		if strings.Contains(notices, not) {
			t.Errorf("the notices have %q", not)
		}
	}
	_, err := pdfium("v9.0.0")
	wantError(t, err, "pdfium/README.md")
}

// project writes a command that links one package of another module, and one
// more on Windows.
func project(t *testing.T, libraryTexts map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{
		"go.mod":              {Data: []byte("module example.com/app\ngo 1.26\nrequire example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n")},
		"cmd/shirabe/main.go": {Data: []byte("package main\nimport _ \"example.com/lib/copied/used\"\nfunc main() {}\n")},
		"lib/go.mod":          {Data: []byte("module example.com/lib\n")},

		"lib/copied/used/license.go":    {Data: []byte("package used\n")},
		"lib/copied/used/os_windows.go": {Data: []byte("package used\nimport _ \"example.com/lib/console\"\n")},
		"lib/console/console.go":        {Data: []byte("package console\n")},
	}
	for name, body := range libraryTexts {
		tree["lib/"+name] = &fstest.MapFile{Data: []byte(body)}
	}
	root := t.TempDir()
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestNoticesFollowTheLinkedPackages(t *testing.T) {
	root := project(t, map[string]string{
		"COPYING": "Terms A", "NOTICE": "Credit", "copied/License.txt": "Terms B", "copied/used/LICENSE": "Terms A", "console/LICENSE": "Terms C",
	})
	if !bytes.Contains(must(target("windows/arm64").notices(root)), []byte("Terms C")) {
		t.Error("the notices for Windows lack what only it links")
	}
	_, got, _ := strings.Cut(string(must(target("linux/amd64").notices(root))), "example.com/lib v1.0.0\n")
	want := "--- COPYING --- Terms A --- NOTICE --- Credit --- copied/License.txt --- Terms B " +
		"--- copied/used/LICENSE --- The same text as COPYING of example.com/lib v1.0.0, above."
	got = strings.Join(strings.Fields(strings.TrimLeft(got, "=")), " ")
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAMissingLicenceFailsTheRelease(t *testing.T) {
	for _, texts := range []map[string]string{{}, {"LICENSE": "\n"}, {"NOTICE": "Credit", "copied/LICENSE": "Terms"}} {
		out := t.TempDir()
		wantError(t, release(project(t, texts), out, nil), "example.com/lib v1.0.0 has no licence")
		if written := must(os.ReadDir(out)); len(written) > 0 {
			t.Errorf("wrote %v", written)
		}
	}
}

func TestMistakes(t *testing.T) {
	wantError(t, release(t.TempDir(), t.TempDir(), []string{"linux"}), "is not one of [darwin/amd64")
	wantError(t, release(t.TempDir(), ".", nil), "is not empty")
}
