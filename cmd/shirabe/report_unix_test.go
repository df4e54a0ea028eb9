//go:build unix

package main

import (
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestATerminalShowsTheMarksTheRowAndTheVerdictLast(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("read_file", `{"path":"menu.md"}`), ct.Turn(ct.Cite("Tea costs 700 yen.", "900")))
	u.write("menu.md", "| Item | Price |\n|---|---|\n| Cake | 450 |\n| Tea | 900 |\n")
	const red = "\x1b[1;31m"
	u.atTerminal("run", "--dir=.", "How much is tea?").shows("✗ Checks: ", "700", red+"(⚠ ", "[1] ", "Price", "900", red+"✗ Checks: ")
}
