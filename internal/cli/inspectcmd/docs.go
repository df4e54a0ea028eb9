package inspectcmd

import (
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// docsFlags are --docs and --encoding, which name the files that a command looks in.
type docsFlags struct {
	roots    []string
	encoding string
}

// open opens the files, until the command ends.
func (d *docsFlags) open(h *host.Host) (*files.Folder, error) {
	folders, err := spec.FoldersAt(d.roots)
	if err != nil {
		return nil, err
	}
	return h.OpenFolder(folders, d.encoding)
}
