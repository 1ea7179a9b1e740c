// Package service installs the gateway as a systemd or launchd service of the user.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/config"
)

// unitMark tells our unit from one that the user wrote.
const unitMark = "Written by `gateway service install`, which replaces it."

// manager is a system's way to keep a user's program running.
type manager interface {
	unit(program, home string) string
	// reach fails if there is no manager to talk to.
	reach(context.Context) error
	// start also restarts, and stop is content with a service that is not running.
	start(context.Context) error
	stop(context.Context) error
	// forget follows the removal of the unit's file.
	forget(context.Context) error
	state(context.Context) (string, error)
}

// Service is `gateway serve` under the user's own service manager. A user has one.
type Service struct {
	// File is where its unit goes, and Logs is a command that shows its log.
	File, Logs string
	// Lifetime tells the user when the manager runs it.
	Lifetime string

	manager manager
}

// States of a Service. A manager may report others, in its own words.
const (
	Running      = "running"
	NotInstalled = "not installed"
)

// ForUser returns the service on a system, which is named as in GOOS.
func ForUser(system string, getenv func(string) string) (Service, error) {
	switch user := getenv("HOME"); {
	case system == "windows":
		return Service{}, errors.New("there is no service for Windows; " +
			"have Task Scheduler run `gateway serve` when you log on")
	case system != "linux" && system != "darwin":
		return Service{}, fmt.Errorf("there is no service for %s; have your supervisor run `gateway serve`", system)
	case !filepath.IsAbs(user):
		return Service{}, errors.New("cannot find your user folder: HOME is not a full path")
	case system == "darwin":
		return launchdService(user), nil
	default:
		return systemdService(user, getenv), nil
	}
}

// Unit returns the text of a unit that has the program serve the home.
func (s Service) Unit(program, home string) (string, error) {
	for _, path := range []string{program, home} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return "", fmt.Errorf("a service cannot use %q, which has a control character or is not UTF-8", path)
		}
	}
	return s.manager.unit(program, home), nil
}

// installed fails if the file is somebody else's.
func (s Service) installed() (bool, error) {
	switch unit, err := os.ReadFile(s.File); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !bytes.Contains(unit, []byte(unitMark)):
		return false, fmt.Errorf("%s was not written by this command; move it away first", s.File)
	}
	return true, nil
}

// Install writes the unit and starts or restarts the service. Once it knows that it can, it calls prepare.
func (s Service) Install(ctx context.Context, unit string, prepare func() error) error {
	if _, err := s.installed(); err != nil {
		return err
	}
	if err := s.manager.reach(ctx); err != nil {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.File), 0o700); err != nil {
		return err
	}
	if err := config.WriteFile(s.File, []byte(unit)); err != nil {
		return err
	}
	// systemd warns of a unit that only its owner can read.
	if err := os.Chmod(s.File, 0o644); err != nil { //nolint:gosec // it holds no secret
		return err
	}
	if err := s.manager.start(ctx); err != nil {
		return fmt.Errorf("wrote %s, but the service did not start: %w", s.File, err)
	}
	return nil
}

// Uninstall stops the service and removes its unit, and reports whether there was one.
func (s Service) Uninstall(ctx context.Context) (bool, error) {
	if found, err := s.installed(); !found {
		return false, err
	}
	if err := s.manager.stop(ctx); err != nil {
		return false, fmt.Errorf("kept %s, since the service may still run: %w", s.File, err)
	}
	if err := os.Remove(s.File); err != nil {
		return false, err
	}
	return true, s.manager.forget(ctx)
}

// State returns what the manager says of the service.
func (s Service) State(ctx context.Context) (string, error) {
	if _, err := os.Stat(s.File); errors.Is(err, fs.ErrNotExist) {
		return NotInstalled, nil
	}
	if err := s.manager.reach(ctx); err != nil {
		return "", err
	}
	return s.manager.state(ctx)
}

// callManager returns what a manager's command prints. Its error holds the command's complaint.
func callManager(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
