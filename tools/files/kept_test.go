package files

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// cacheHas reports whether any file under dir has the text.
func cacheHas(t *testing.T, dir, text string) (found bool) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return err
	}))
	return found
}

const page = "<!doctype html><title>Fares</title><p>The fare is twelve pounds.</p>"

func TestAFileIsParsedOnce(t *testing.T) {
	dir, o := write(t, t.TempDir(), map[string]string{"a.html": page}), Options{CacheDir: t.TempDir()}
	first := open(t, o, dir)
	wantFound(t, first, "fare", "a.html")

	// The copy is altered, so that whatever comes from it can be told.
	e, err := first.tree.resolve("a.html")
	must(t, err)
	doc, err := loadKept(first.cache(), first.version(e))
	must(t, err)
	doc.Pages[0] = strings.Replace(doc.Pages[0], "twelve", "copied", 1)
	must(t, keep(first.cache(), doc))
	other := open(t, o, filepath.Join(dir, "a.html"))
	text, _ := read(t, other, readInput{Path: "a.html"})
	wantContains(t, text, "copied")
	wantFound(t, other, "copied", "a.html")

	kept := keptPath(first.cache(), e.indexName())
	data, err := os.ReadFile(kept)
	must(t, err)
	must(t, os.WriteFile(kept, bytes.Replace(data, []byte("copied"), []byte("broken"), 1), 0o600))
	text, _ = read(t, open(t, o, dir), readInput{Path: "a.html"})
	wantContains(t, text, "twelve")

	write(t, dir, map[string]string{"a.html": strings.Replace(page, "twelve", "twenty", 1)})
	text, _ = read(t, first, readInput{Path: "a.html"})
	wantContains(t, text, "twenty")

	must(t, os.Remove(filepath.Join(dir, "a.html")))
	wantFound(t, first, "fare")
	if _, err := os.Stat(kept); err == nil {
		t.Error("the copy outlived its file")
	}
}

func TestForget(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"hr/a.html": page, "hr/b.txt": "dismissal", "hr2/c.txt": "canteen"})
	o := Options{CacheDir: t.TempDir()}
	for _, root := range []string{dir, filepath.Join(dir, "hr")} {
		_, err := open(t, o, root).Index(t.Context())
		must(t, err)
	}
	must(t, os.RemoveAll(filepath.Join(dir, "hr")))
	if n, err := Forget(t.Context(), o.CacheDir, filepath.Join(dir, "hr")); err != nil || n != 2 {
		t.Errorf("forgot %d files (%v), want 2", n, err)
	}
	for text, want := range map[string]bool{"twelve": false, "Fares": false, "dismissal": false, "b.txt": false, "canteen": true} {
		if cacheHas(t, o.CacheDir, text) != want {
			t.Errorf("whether the cache has %q is not %v", text, want)
		}
	}
	if n, err := ForgetAll(t.Context(), o.CacheDir); err != nil || n != 1 || cacheHas(t, o.CacheDir, "canteen") {
		t.Errorf("forgot %d files (%v), want the last one gone", n, err)
	}
	wantFound(t, open(t, o, dir), "canteen", "c.txt")
}

// The first format kept secrets as they were, and text that its readers misread.
func TestAnIndexOfTheFirstFormatIsDeleted(t *testing.T) {
	dir, o := write(t, t.TempDir(), map[string]string{"a.txt": "apple"}), Options{CacheDir: t.TempDir()}
	f := open(t, o, dir)
	old := strings.TrimSuffix(f.catalog.name, indexSuffix) + "-1.db"
	write(t, o.CacheDir, map[string]string{"shirabe/index/" + old: "unmasked"})
	wantFound(t, f, "apple", "a.txt")
	if cacheHas(t, o.CacheDir, "unmasked") {
		t.Error("it is still there")
	}
}
