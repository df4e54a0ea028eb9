package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func writing(text string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, then)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantOnly requires that path holds text, and that nothing else is in its folder.
func wantOnly(t *testing.T, path, text string) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if string(got) != text || len(entries) != 1 {
		t.Errorf("the file holds %q among %v, want %q alone", got, entries, text)
	}
}

func TestAFailedWriteKeepsTheEarlierFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.md")
	check(t, Write(path, 0o666, writing("first", nil)))
	check(t, Check(path))
	full := errors.New("no space left")
	err := Write(path, 0o666, writing("half of the sec", full))
	if !errors.Is(err, full) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want the cause and the path", err)
	}
	wantOnly(t, path, "first")
}

func TestALinkAndAModeAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and links need a privilege")
	}
	target := filepath.Join(t.TempDir(), "report.md")
	link := filepath.Join(t.TempDir(), "latest.md")
	check(t, os.WriteFile(target, []byte("first"), 0o600))
	check(t, os.Symlink(target, link))
	check(t, Write(link, 0o666, writing("second", nil)))
	wantOnly(t, target, "second")
	info, err := os.Stat(link)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v, want it to stay private", info.Mode())
	}
}

func TestCheckNamesWhatCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "absent", "report.md")} {
		err := Check(path)
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".shirabe-") {
			t.Errorf("for %s got %v", path, err)
		}
	}
}
