package server

import "os"

// tryLock finds no lock on a folder here, so no workspace is ever swept.
func tryLock(string) *os.File { return nil }
