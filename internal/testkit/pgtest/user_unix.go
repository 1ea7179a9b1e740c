//go:build unix

package pgtest

import (
	"os"
	"syscall"
)

// nobody is the user that PostgreSQL runs as when the tests run as root, which it refuses.
const nobody = 65534

func runnable() error { return nil }

// unprivileged says how to run the server's programs, and gives dir to their user.
// Their own process group keeps a Ctrl-C from ending the keeper before it has cleaned up.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return &syscall.SysProcAttr{Setpgid: true}, nil
	}
	return &syscall.SysProcAttr{Setpgid: true, Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}, os.Chown(dir, nobody, nobody)
}
