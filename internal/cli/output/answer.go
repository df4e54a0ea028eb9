package output

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/wholefile"
)

// Locale returns the user's locale, such as ja_JP.UTF-8, or "".
func Locale() string {
	return cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
}

// Answer prints the answer of a run: as JSON if it is typed, and otherwise as Markdown.
func Answer(s *spec.Spec, res *shirabe.Result) error {
	if len(res.Output) > 0 {
		return JSON(res.Output)
	}
	return Markdown(s.Answer(res, Locale()))
}

func hasExtension(path, ext string) bool { return strings.EqualFold(filepath.Ext(path), ext) }

// CheckReportPath finds out whether a report could be written to path, if there
// is one, and leaves what is there as it was.
func CheckReportPath(path string) error {
	if path == "" {
		return nil
	}
	if !hasExtension(path, ".html") && !hasExtension(path, ".md") {
		return exit.Usage("-o writes Markdown or HTML; end the name %s with .md or .html", filepath.Base(path))
	}
	if err := wholefile.Check(path); err != nil {
		return exit.Usage("%w; give -o another path", err)
	}
	return nil
}

// SaveReport writes a run's answer in the format that path stands for. If that
// fails, an earlier file there is kept.
func SaveReport(path string, s *spec.Spec, res *shirabe.Result) error {
	return wholefile.Write(path, 0o666, func(w io.Writer) error {
		text, err := reportFor(path, s, res)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(w, strings.TrimRight(term.Content(text), "\n"))
		return err
	})
}

func reportFor(path string, s *spec.Spec, res *shirabe.Result) (string, error) {
	if hasExtension(path, ".html") {
		return report.HTML(res, s.ReportOptions(res, Locale()))
	}
	return s.Answer(res, Locale()), nil
}
