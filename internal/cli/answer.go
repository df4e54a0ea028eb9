package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/wholefile"
)

func printAnswer(r *recipe, res *shirabe.Result) error {
	if len(res.Output) > 0 {
		return printJSON(res.Output)
	}
	return printMarkdown(kindOf(r.Kind).answer(r, res))
}

func (r *recipe) reportOptions(res *shirabe.Result) report.Options {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	return report.Options{Lang: cmp.Or(r.Lang, report.Language(res.Task, locale)), Files: r.Files, Skipped: r.Skipped}
}

func isHTML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".html") }

// checkReportPath finds out whether a report could be written to path, if there
// is one, and leaves what is there as it was.
func checkReportPath(path string) error {
	if path == "" {
		return nil
	}
	if !isHTML(path) && !strings.EqualFold(filepath.Ext(path), ".md") {
		return usage("-o writes Markdown or HTML; end the name %s with .md or .html", filepath.Base(path))
	}
	if err := wholefile.Check(path); err != nil {
		return usage("%w; give -o another path", err)
	}
	return nil
}

func saveReport(path string, r *recipe, res *shirabe.Result) error {
	return wholefile.Write(path, 0o666, func(w io.Writer) (err error) {
		var text string
		if isHTML(path) {
			text, err = report.HTML(res, r.reportOptions(res))
		} else {
			text = kindOf(r.Kind).answer(r, res)
		}
		if err != nil {
			return err
		}
		_, err = io.WriteString(w, strings.TrimRight(term.Content(text), "\n")+"\n")
		return err
	})
}
