package acp

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup keeps Ctrl-C from reaching the agent before its turn is cancelled.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// guard does nothing here: the agent of a bridge that is killed sees only its stdin close.
func guard(*os.Process) (release func()) { return func() {} }

// signalGroup can only kill, and only the agent itself, which may have gone.
func signalGroup(leader *os.Process, _ syscall.Signal) { _ = leader.Kill() }
