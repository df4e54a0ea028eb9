//go:build unix

package server

import (
	"os"

	"golang.org/x/sys/unix"
)

// tryLock returns a lock on a folder, which lasts until it is closed or the
// process ends. It returns nil if the lock cannot be had.
func tryLock(dir string) *os.File {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		_ = f.Close() // it was only read
		return nil
	}
	return f
}
