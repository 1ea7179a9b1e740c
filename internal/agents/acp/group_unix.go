//go:build unix

package acp

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// ownGroup lets us end all that the agent starts, and keeps Ctrl-C from reaching it before its turn is cancelled.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// guard ends the group if the bridge is killed, since Gemini outlives its stdin.
// A shell waits on a pipe that only the bridge holds. Without one there is no guard.
func guard(leader *os.Process) (release func()) {
	const script = `read -r line; kill -s KILL -- "-$0"`
	cmd := exec.Command("/bin/sh", "-c", script, strconv.Itoa(leader.Pid)) //nolint:gosec // a number
	cmd.Env = []string{}
	ownGroup(cmd)
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}

// signalGroup does not mind if the group has gone.
func signalGroup(leader *os.Process, signal syscall.Signal) { _ = syscall.Kill(-leader.Pid, signal) }
