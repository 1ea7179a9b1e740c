// Package pgtest runs throwaway PostgreSQL servers for tests, from the installed
// programs. A server listens only on a Unix socket in a private folder, and is
// gone soon after the test process, however that ends.
package pgtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/testkit/need"
)

// Server is a running PostgreSQL. Its methods fail the test on an error.
type Server struct {
	bin, dir  string
	as        *syscall.SysProcAttr
	databases atomic.Int64

	process *exec.Cmd // nil while it is stopped
	keeper  *exec.Cmd
	release io.Closer
}

// Start runs a server until the test ends, for a test that stops it. Others share one: see Empty.
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := create(programs(t))
	check(t, err)
	t.Cleanup(s.remove)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// programs returns the folder of the server's programs, which Debian keeps off PATH.
func programs(t testing.TB) string {
	t.Helper()
	debian, err := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	check(t, err)
	initdb, err := filepath.EvalSymlinks(need.Program(t, append([]string{"initdb"}, debian...)...))
	check(t, err)
	if err := runnable(); err != nil {
		need.Missing(t, "PostgreSQL cannot be started: "+err.Error())
	}
	return filepath.Dir(initdb)
}

func create(bin string) (_ *Server, err error) {
	s := &Server{bin: bin}
	// A socket's path must be short, and another user must reach it.
	if s.dir, err = os.MkdirTemp("", "pg"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.remove()
		}
	}()
	if s.as, err = unprivileged(s.dir); err != nil {
		return nil, err
	}
	// The keeper's input closes when this process ends, even by kill -9.
	s.keeper = s.command("/bin/sh", "-c", `read -r _; "$0/pg_ctl" stop -D data -m immediate; rm -rf "$1"`, bin, s.dir)
	if s.release, err = s.keeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	if out, err := s.command(filepath.Join(bin, "initdb"), "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return s, s.start()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"LC_ALL=C", "HOME=" + s.dir, "PATH=/usr/bin:/bin"}, s.as
	return cmd
}

// start turns syncing off. That loses nothing when only the server dies, and not the machine.
func (s *Server) start() error {
	server := s.command(filepath.Join(s.bin, "postgres"), "-D", "data", "-k", s.dir, "-p", port, "-F",
		"-c", "listen_addresses=", "-c", "max_connections=400", "-c", "autovacuum=off", "-c", "shared_buffers=64MB",
		"-c", "wal_level=minimal", "-c", "max_wal_senders=0", "-c", "dynamic_shared_memory_type=mmap")
	log, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); !strings.Contains(said.String(), "ready to accept connections"); {
		if !lines.Scan() {
			return errors.Join(fmt.Errorf("postgres did not start:\n%s", &said), server.Wait())
		}
		fmt.Fprintln(&said, lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.process = server
	return nil
}

func (s *Server) end(how os.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(how)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Stop shuts the server down in order, ending every connection.
func (s *Server) Stop() { s.end(syscall.SIGINT) }

// Crash ends the server at once, so that its next start must recover from its log.
func (s *Server) Crash() { s.end(syscall.SIGQUIT) }

// Restart stops the server if it is running, and returns when it takes connections again.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop()
	check(t, s.start())
}

func (s *Server) remove() {
	s.Crash()
	if s.release != nil {
		_ = s.release.Close()
		_ = s.keeper.Wait()
	}
	_ = os.RemoveAll(s.dir)
}
