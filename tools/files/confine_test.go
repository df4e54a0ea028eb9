//go:build unix

package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

func TestHiddenFiles(t *testing.T) {
	shown := []string{"a.txt", "credentials/load.go", "credentials.go", "docs/b.txt", "keep.log", "out/keep.txt", "sub/again.log", "sub/top.txt"}
	hidden := []string{
		".git/config", ".env", "sub/.ENV.local", "id_rsa", "tls.PEM", "tls.key.bak", ".aws/config", "credentials.json", "credentials/prod.txt", "prod.env", ".bash_history",
		"x.log", "docs/y.log", "build/z.txt", "top.txt", "sub/local.txt", "out/a.txt", "a/a/b/c.txt", "n1.md", "{x}.txt", "excluded.txt", "秘密/が.txt",
	}
	files := map[string]string{
		".gitignore":        "\ufeff*.log\r\n!keep.log\n!docs\nbuild/\n!build/z.txt\n/top.txt\nout/**\n!out/keep.txt\n**/a/b\nn[!a].md\n{x}.txt\n秘密 \n.gitignore\n",
		"sub/.gitignore":    "local.txt\n!again.log\n",
		".git/info/exclude": "excluded.txt\n",
	}
	var bases []string
	for _, name := range shown {
		files[name], bases = "needle", append(bases, filepath.Base(name))
	}
	for _, name := range hidden {
		files[name] = "needle"
	}
	dir := write(t, t.TempDir(), files)
	for link, target := range map[string]string{"l1": ".env", "l2": ".git", "l3": filepath.Join(dir, "x.log"), "l4": "docs"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	f := open(t, Options{}, dir)
	wantListed(t, f, "", shown...)
	if note := grep(t, f, grepInput{Pattern: "needle"}).Text; note != "8 matching lines in 8 files." {
		t.Errorf("grep says %q", note)
	}
	wantFound(t, f, "needle", bases...)
	for _, name := range append(shown, "l4/b.txt") {
		if text, _ := read(t, f, readInput{Path: name}); !strings.HasSuffix(text, "needle") {
			t.Errorf("read %s = %q", name, text)
		}
	}
	for _, name := range append(hidden, "l1", "l2/config", "l3", "l4/y.log", "docs/../.env", ".GIT/config", ".ſsh/x", filepath.Join(dir, ".env")) {
		if _, err := f.read(t.Context(), readInput{Path: name}); !errors.Is(err, errSecret) && !errors.Is(err, errIgnored) {
			t.Errorf("read %s: %v, want a refusal", name, err)
		}
		if _, err := f.view(t.Context(), viewInput{Path: name}); !errors.Is(err, errSecret) && !errors.Is(err, errIgnored) {
			t.Errorf("view %s: %v, want a refusal", name, err)
		}
	}
	if _, err := f.list(t.Context(), listInput{Path: "build"}); !errors.Is(err, errIgnored) {
		t.Errorf("list build: %v, want a refusal", err)
	}
	// The repository's rules reach a root inside it, unless they would hide it all.
	wantListed(t, open(t, Options{}, filepath.Join(dir, "docs")), "", "b.txt")
	wantListed(t, open(t, Options{}, filepath.Join(dir, "out")), "", "a.txt", "keep.txt")
}

func TestIgnoreFollowsTheFileSystemsCase(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{".gitignore": "private.txt\n.gitignore\n", "PRIVATE.txt": "x"})
	// The link makes any file system look as if it ignored case.
	if err := os.Link(filepath.Join(dir, ".gitignore"), filepath.Join(dir, ".GITIGNORE")); !errors.Is(err, os.ErrExist) {
		must(t, err)
	}
	wantListed(t, open(t, Options{}, dir), "", "No files.")
}

func TestBadFiles(t *testing.T) {
	outer := write(t, t.TempDir(), map[string]string{
		"outside.txt": "needle", "in/good.txt": "needle", "in/empty.txt": "", "in/huge.txt": "x", "in/bad.docx": "PK\x03\x04junk", "in/sjis.txt": "\x8c\x6f\x94\xef",
	})
	dir := filepath.Join(outer, "in")
	must(t, os.Truncate(filepath.Join(dir, "huge.txt"), 5<<30))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for link, target := range map[string]string{"out": "../outside.txt", "up": outer, "device": os.DevNull, "loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	f := open(t, Options{}, dir)
	summary, err := f.Index(t.Context())
	must(t, err)
	reasons := map[string]string{}
	for _, s := range summary.Skipped {
		reasons[filepath.Base(s.Path)] = s.Reason
	}
	for name, want := range map[string]error{
		"empty.txt": extract.ErrEmpty, "huge.txt": extract.ErrTooLarge, "bad.docx": extract.ErrCorrupt, "sjis.txt": extract.ErrEncoding,
		"pipe": errSpecial, "out": errLink, "up": errLink, "device": errLink, "loop": errLink,
	} {
		if _, err := f.read(t.Context(), readInput{Path: name}); !errors.Is(err, want) || !strings.Contains(reasons[name], want.Error()) {
			t.Errorf("%s: read gives %v and the index %q, want %v", name, err, reasons[name], want)
		}
	}
	for name, want := range map[string]error{
		"../outside.txt": errOutside, filepath.Join(outer, "outside.txt"): errOutside, "up/outside.txt": errLink, "nothing": errMissing,
	} {
		if _, err := f.read(t.Context(), readInput{Path: name}); !errors.Is(err, want) {
			t.Errorf("read %s: %v, want %v", name, err, want)
		}
	}
	wantFound(t, f, "needle", "good.txt")

	for _, root := range []string{filepath.Join(dir, "nothing"), filepath.Join(dir, "pipe"), os.DevNull} {
		if _, err := Open([]string{dir, root}, Options{}); !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), root) {
			t.Errorf("Open(%s): %v, want ErrInvalid and the name", root, err)
		}
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("*.log\n!a/**/[b-c]\\ \n{", "a/b")
	f.Fuzz(func(t *testing.T, text, name string) {
		for last, want := range map[string]bool{"\n*": true, "\n!*": false} {
			_ = rules{{file: parseIgnore(text, false)}}.ignore(name, false)
			if got := (rules{{file: parseIgnore(text+last, false)}}).ignore("dir/file", false); got != want {
				t.Errorf("the last line, %q, did not decide", last)
			}
		}
	})
}
