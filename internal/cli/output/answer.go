package output

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/internal/wholefile"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/web"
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
	if err := Markdown(s.Answer(res, Locale())); err != nil {
		return err
	}
	if !s.IsReport(res) || !term.IsTerminal(os.Stdout) {
		return nil
	}
	// The top of the report may have scrolled away, so its verdict is repeated.
	line, status := report.Verdict(res, s.ReportOptions(res, Locale()))
	return Lines(append([]string{""}, term.FormatOf(os.Stdout).Wrap(term.Bold|colorOf(status), "", line)...))
}

func colorOf(status shirabe.CheckStatus) term.Style {
	switch status {
	case shirabe.Found:
		return term.Green
	case shirabe.NotFound:
		return term.Red
	}
	return term.Yellow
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
// fails, an earlier file there is kept. withEarlier adds the run's earlier answers.
func SaveReport(path string, s *spec.Spec, res *shirabe.Result, withEarlier bool) error {
	return wholefile.Write(path, 0o666, func(w io.Writer) error {
		text, err := reportFor(path, s, res, withEarlier)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(w, strings.TrimRight(term.Content(text), "\n"))
		return err
	})
}

func reportFor(path string, s *spec.Spec, res *shirabe.Result, withEarlier bool) (string, error) {
	options := s.ReportOptions(res, Locale())
	options.Titled = true
	options.Conversation = withEarlier
	switch {
	case hasExtension(path, ".html"):
		options.Original = originalsIn(s.Folders)
		options.Download = downloadsFor(s.AllowHosts)
		return report.HTML(res, options)
	case withEarlier || s.IsReport(res):
		return report.Markdown(res, options), nil
	}
	return res.Text, nil
}

// originalsIn reads files as the run's tools did. Each root is opened alone, since
// another may be gone by now.
func originalsIn(folders spec.Folders) func(context.Context, string) ([]byte, error) {
	if len(folders.Roots) == 0 {
		return nil
	}
	return func(ctx context.Context, location string) ([]byte, error) {
		for _, root := range folders.Roots {
			folder, err := files.Open([]string{root}, files.Options{Base: folders.Base})
			if err != nil {
				continue
			}
			data, err := folder.Original(ctx, location)
			_ = folder.Close() // nothing was written
			if err == nil {
				return data, nil
			}
		}
		return nil, fs.ErrNotExist
	}
}

// downloadsFor reaches the addresses that the run's web_fetch could.
func downloadsFor(allowHosts []string) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, url string) ([]byte, error) {
		fetcher, err := web.New(web.Options{AllowHosts: allowHosts})
		if err != nil {
			return nil, err
		}
		return fetcher.Download(ctx, url)
	}
}
