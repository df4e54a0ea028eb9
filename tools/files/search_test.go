package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestIndexFollowsTheFolder(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.txt": "apple", "b.txt": "apple", "c.txt": "apple classified", "sjis.txt": "\x8c\x6f\x94\xef"})
	reads := 0
	o := Options{CacheDir: t.TempDir(), Progress: func(int, int) { reads++ }}
	wantFound(t, open(t, o, dir), "apple 経費", "a.txt", "b.txt", "c.txt")
	f := open(t, o, dir)
	if s, err := f.Index(t.Context()); err != nil || reads != 4 || s.Files != 3 || len(s.Skipped) != 1 {
		t.Errorf("reopening: %+v, %v, after %d reads; want 4 reads", s, err, reads)
	}

	must(t, os.Remove(filepath.Join(dir, "b.txt")))
	write(t, dir, map[string]string{"a.txt": "melon", "d.txt": "apple", ".gitignore": "c.txt"})
	wantFound(t, f, "apple", "d.txt")
	wantFound(t, f, "melon", "a.txt")
	if data, err := os.ReadFile(f.catalog.path); err != nil || bytes.Contains(data, []byte("classified")) {
		t.Errorf("the text of an ignored file is still in the index (%v)", err)
	}
	if info, err := os.Stat(f.catalog.path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the index is not private: %v, %v", info, err)
	}

	o.Encoding = "shift_jis"
	wantFound(t, open(t, o, dir), "経費", "sjis.txt")
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	dir, o := write(t, t.TempDir(), map[string]string{"a.txt": "apple"}), Options{CacheDir: t.TempDir()}
	for name, harm := range map[string]func([]byte) []byte{
		"junk":    func([]byte) []byte { return bytes.Repeat([]byte("junk"), 999) },
		"cut":     func(b []byte) []byte { return b[:len(b)/2] },
		"altered": func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("apple"), []byte("ample")) },
	} {
		before := open(t, o, dir)
		wantFound(t, before, "apple", "a.txt")
		data, err := os.ReadFile(before.catalog.path)
		must(t, errors.Join(err, before.catalog.close()))
		must(t, os.WriteFile(before.catalog.path, harm(data), 0o600))
		f := open(t, o, dir)
		if hits, err := f.Search(t.Context(), "apple", 1); err != nil || len(hits) != 1 || hits[0].Text != "apple" || f.catalog.path == "" {
			t.Errorf("%s: %v, %v, from index %q", name, hits, err, f.catalog.path)
		}
	}
}

func TestUnusableCache(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.txt": "apple"})
	notAFolder := filepath.Join(write(t, t.TempDir(), map[string]string{"file": ""}), "file")
	for _, cache := range []string{notAFolder, filepath.Join(dir, "cache")} {
		wantFound(t, open(t, Options{CacheDir: cache}, dir), "apple", "a.txt")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the indexed folder now holds %v", entries)
	}
}

// manyFiles makes a folder that is too large to be scanned for every search.
func manyFiles(t *testing.T) string {
	files := map[string]string{}
	for i := range smallFolder + 1 {
		files[fmt.Sprint(i, ".txt")] = fmt.Sprint("word", i, strings.Repeat(" filler", 50))
	}
	return write(t, t.TempDir(), files)
}

func TestCancelAndStaleHits(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dir := manyFiles(t)
	f := open(t, Options{Progress: func(int, int) { cancel() }}, dir)
	if _, err := f.Index(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Index: %v, want it cancelled", err)
	}
	wantFound(t, f, "word7 word8 word9", "7.txt", "8.txt", "9.txt")
	write(t, dir, map[string]string{"7.txt": "changed", ".gitignore": "8.txt"})
	wantFound(t, f, "word7 word8 word9", "9.txt")
}

func TestAFileThatWasJustSavedIsFoundAmongMany(t *testing.T) {
	dir := manyFiles(t)
	f := open(t, Options{}, dir)
	wantFound(t, f, "word7", "7.txt")
	write(t, dir, map[string]string{"new.txt": "heron"})
	wantFound(t, f, "heron", "new.txt")
	write(t, dir, map[string]string{"newer.txt": "egret"})
	if sources := search(t, f, "egret", "").Sources; len(sources) != 1 {
		t.Errorf("the tool found %v", sources)
	}
}

func TestProcessesShareAnIndex(t *testing.T) {
	const variable = "FILES_TEST_CHILD"
	if dir, cache, ok := strings.Cut(os.Getenv(variable), "\n"); ok {
		f := open(t, Options{CacheDir: cache}, dir)
		wantFound(t, f, "word7", "7.txt")
		if f.catalog.path == "" {
			t.Error("fell back to a temporary index")
		}
		return
	}
	dir, cache := manyFiles(t), t.TempDir()
	start := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdout = []string{variable + "=" + dir + "\n" + cache, "TMPDIR=" + t.TempDir()}, new(bytes.Buffer)
		must(t, cmd.Start())
		return cmd
	}
	victim, done := start(), make(chan error, 1)
	go func() { done <- victim.Wait() }()
	for len(done) == 0 {
		// A journal exists only during a write.
		if journals, _ := filepath.Glob(filepath.Join(cache, "shirabe", "index", "*-journal")); len(journals) > 0 {
			_ = victim.Process.Kill() // it may have just ended
		}
	}
	for _, cmd := range []*exec.Cmd{start(), start()} {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, cmd.Stdout)
		}
	}
}

func TestAFileJustWrittenIsReadOnce(t *testing.T) {
	dir, reads := t.TempDir(), 0
	f := open(t, Options{CacheDir: t.TempDir(), Progress: func(int, int) { reads++ }}, dir)
	index := func() {
		t.Helper()
		if _, err := f.Index(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	index()
	path := filepath.Join(dir, "new.md")
	if err := os.WriteFile(path, []byte("Fresh."), 0o600); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || changeTime(info).Nanosecond() == 0 {
		t.Skip("the file system's clock is too coarse to wait for")
	}
	index()
	index()
	if reads != 1 {
		t.Errorf("it was read %d times", reads)
	}
}
