package host

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// OpenFolder opens the roots for the file tools, until the command ends.
func (h *Host) OpenFolder(f spec.Folders, encoding string) (*files.Folder, error) {
	for _, root := range f.Absolute() {
		if _, err := os.Stat(root); err != nil {
			return nil, input.Unreadable(root, err)
		}
	}
	folder, err := files.Open(f.Roots, files.Options{Base: f.Base, CacheDir: h.IndexDir, NoCache: h.NoCache, Encoding: encoding, Progress: h.Indexing.set})
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	h.CloseAtEnd(folder)
	return folder, nil
}

// Indexed calls work, which indexes some files, with a bar for its progress. It
// then names the files that could not be read, and those that had secrets.
func (h *Host) Indexed(work func() (files.Summary, error)) (files.Summary, error) {
	if h.Quiet {
		return work()
	}
	hide := h.Log.Show(h.Indexing.View)
	summary, err := work()
	hide()
	const mostNamed = 10
	for i, skip := range summary.Skipped {
		if i == mostNamed {
			h.Warn(fmt.Sprintf("Skipped %d more.", len(summary.Skipped)-i))
			break
		}
		h.Warn("Skipped " + skip.Path + ": " + skip.Reason)
	}
	if masked := summary.Masked; len(masked) > mostNamed {
		h.Warn(fmt.Sprintf("Secrets are masked in %s and %d more.", strings.Join(masked[:mostNamed], ", "), len(masked)-mostNamed))
	} else if len(masked) > 0 {
		h.Warn("Secrets are masked in " + strings.Join(masked, ", ") + ".")
	}
	return summary, err
}

// IndexProgress is the progress of indexing, which a tool call can also start.
type IndexProgress struct {
	done, total atomic.Int64
}

func (p *IndexProgress) set(done, total int) {
	p.done.Store(int64(done))
	p.total.Store(int64(total))
}

// View draws a bar while files are being indexed, and otherwise nothing.
func (p *IndexProgress) View(f term.Format, _ int) []string {
	done, total := int(p.done.Load()), int(p.total.Load())
	if done >= total {
		return nil
	}
	bar := term.Bar(done, total, min(f.Width/3, 30))
	return []string{f.Paint(term.Cyan, fmt.Sprintf("Indexing %s %d of %d files", bar, done, total))}
}
