//go:build unix

package program

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes cmd lead a process group, since a launcher such as
// soffice leaves the work to a program that it starts.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
