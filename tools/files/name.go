package files

import (
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/secret"
)

// checkName says why the file or folder at a path in r cannot be shown, if so.
// The folders above it must have passed already.
func (r *root) checkName(p string, isDir bool) error {
	name := path.Base(p)
	switch {
	case secret.IsFolder(name), !isDir && secret.IsFile(path.Join(filepath.Base(r.real), p)):
		return errSecret
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errName
	case runtime.GOOS == "windows" && isWindowsAlias(name):
		return errSecret
	}
	return nil
}

// foldCase gives one form to the names that a file system may take as equal.
func foldCase(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(name))
}

// isWindowsAlias reports whether Windows may take name for another: a short
// name such as GIT~1, a stream, or a name with a dot or space at its end.
func isWindowsAlias(name string) bool {
	_, after, _ := strings.Cut(name, "~")
	short := len(name) <= len("filename.ext") && after != "" && '0' <= after[0] && after[0] <= '9'
	return short || strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name
}
