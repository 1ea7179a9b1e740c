package service

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

const systemdName = "gateway.service"

type systemd struct{}

func systemdService(user string, getenv func(string) string) Service {
	folder := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(user, ".config")
	}
	return Service{
		File:     filepath.Join(folder, "systemd", "user", systemdName),
		Logs:     "journalctl --user -u gateway",
		Lifetime: "It runs while you are logged in. To have it run from boot on: loginctl enable-linger",
		manager:  systemd{},
	}
}

var systemdEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`)

func systemdQuote(word string) string { return `"` + systemdEscapes.Replace(word) + `"` }

func (systemd) unit(program, home string) string {
	command := systemdQuote(program)
	// systemd refuses or misreads these in a program's path, though not in an argument.
	if strings.ContainsAny(program, `"'\$*?[`) {
		command = "/bin/sh -c " + systemdQuote(`exec "$0" "$@"`) + " " + command
	}
	return fmt.Sprintf(`# %s
[Unit]
Description=Consent gateway

[Service]
Type=exec
ExecStart=%s serve --home %s
Restart=always
RestartSec=5
KillMode=mixed
# Stdout holds a login link and pairing codes, which readers of the journal must not get.
StandardOutput=null
StandardError=journal

[Install]
WantedBy=default.target
`, unitMark, command, systemdQuote(home))
}

func systemctl(ctx context.Context, args ...string) (string, error) {
	return callManager(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

func (systemd) reach(ctx context.Context) error {
	if _, err := systemctl(ctx, "show", "--property=Version"); err != nil {
		return fmt.Errorf("no systemd user manager answers (%w).\n"+
			"There is none in most containers, or after su or sudo. Log in as this user, "+
			"or have another supervisor run `gateway serve`", err)
	}
	return nil
}

func (systemd) start(ctx context.Context) error {
	for _, args := range [][]string{{"daemon-reload"}, {"enable", systemdName}, {"restart", systemdName}} {
		if _, err := systemctl(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (systemd) stop(ctx context.Context) error {
	_, err := systemctl(ctx, "disable", "--now", systemdName)
	return err
}

func (systemd) forget(ctx context.Context) error {
	_, err := systemctl(ctx, "daemon-reload")
	return err
}

func (systemd) state(ctx context.Context) (string, error) {
	state, err := systemctl(ctx, "show", "--property=SubState", "--value", systemdName)
	switch state {
	case "dead":
		state = "stopped"
	case "auto-restart":
		state = "restarting"
	}
	return state, err
}
