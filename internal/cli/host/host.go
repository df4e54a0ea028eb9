// Package host is what the commands of one process share: the screen, the store,
// and the clients, folders and servers that they open on this machine.
package host

import (
	"cmp"
	"io"
	"os"
	"os/user"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// Host holds what a process has opened, until [Host.Close].
type Host struct {
	// Log is standard error.
	Log *term.Screen
	// Quiet leaves out progress, and all that [Host.Tell] is given.
	Quiet bool
	// IndexDir, if set, is where folders keep their index, in place of the cache.
	IndexDir string
	// NoCache has folders keep no text once the command has ended.
	NoCache bool
	// Indexing is how far the indexing of any open folder has got.
	Indexing IndexProgress
	// CollectAsUsual ends the delay of the first garbage collection.
	CollectAsUsual func()

	store  *store.Store
	opened []io.Closer
}

// New returns the host of this process.
func New() *Host {
	return &Host{Log: term.NewScreen(os.Stderr), CollectAsUsual: delayFirstCollection()}
}

// CloseAtEnd has c closed when the command ends, before all that was opened earlier.
func (h *Host) CloseAtEnd(c io.Closer) { h.opened = append(h.opened, c) }

// Close closes all that was opened, and tells the user of any failure.
func (h *Host) Close() {
	for _, c := range slices.Backward(h.opened) {
		h.Complain(c.Close())
	}
}

// Tell prints a remark that the user need not act on.
func (h *Host) Tell(text string) {
	if !h.Quiet {
		h.Log.Print(term.Dim, text)
	}
}

// Warn prints one line that the user should read, even with --quiet.
func (h *Host) Warn(text string) { h.Log.Print(term.Yellow, term.OneLine(text)) }

// Complain tells the user of an error, unless it is nil or they have been told.
func (h *Host) Complain(err error) {
	if exit.NeedsReport(err) {
		h.Log.Print(term.Red, "shirabe: "+exit.Message(err))
	}
}

// Version is that of the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// UserName is who decides on a held call, unless --by says otherwise.
func UserName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "uid "+strconv.Itoa(os.Getuid()))
}
