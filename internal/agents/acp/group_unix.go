//go:build unix

package acp

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup lets us end all that the agent starts, and keeps Ctrl-C from reaching it before its turn is cancelled.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// The group may have gone, so these cannot fail.
func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }
func killGroup(leader *os.Process)      { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
