package program

import (
	"os/exec"
	"strconv"
)

// endWithChildren ends cmd's whole tree, since a launcher such as soffice leaves
// the work to a program that it starts.
func endWithChildren(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
