package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const (
	launchdLabel = "local.gateway"
	// launchdTimeout outlasts the 20 seconds that launchd gives a program to end.
	launchdTimeout = 30 * time.Second
)

var launchdState = regexp.MustCompile(`(?m)^\s*state = (.+)$`)

type launchd struct{ file, log, domain string }

func launchdService(user string) Service {
	l := launchd{
		file:   filepath.Join(user, "Library", "LaunchAgents", launchdLabel+".plist"),
		log:    filepath.Join(user, "Library", "Logs", "gateway.log"),
		domain: fmt.Sprintf("gui/%d", os.Getuid()),
	}
	return Service{
		File: l.file, Logs: "tail ~/Library/Logs/gateway.log",
		Lifetime: "It runs while you are logged in.", manager: l,
	}
}

// unit gives stdout no file, since it holds a login link and pairing codes.
func (l launchd) unit(program, home string) string {
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%s</string>
		<string>serve</string>
		<string>--home</string>
		<string>%s</string>
	</array>
	<key>KeepAlive</key>
	<true/>
	<key>StandardErrorPath</key>
	<string>%s</string>
</dict>
</plist>
`, unitMark, launchdLabel, html.EscapeString(program), html.EscapeString(home), html.EscapeString(l.log))
}

func (l launchd) target() string { return l.domain + "/" + launchdLabel }

// describe reports false for a service that is not loaded.
func (l launchd) describe(ctx context.Context) (string, bool) {
	out, err := callManager(ctx, "launchctl", "print", l.target())
	return out, err == nil
}

func (l launchd) reach(ctx context.Context) error {
	if _, err := callManager(ctx, "launchctl", "print", l.domain); err != nil {
		return fmt.Errorf("launchd has no desktop session for you (%w).\nLog in at the Mac as this user, "+
			"and run this without sudo", err)
	}
	return nil
}

func (l launchd) start(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.log), 0o700); err != nil {
		return err
	}
	if _, err := callManager(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	_, err := callManager(ctx, "launchctl", "bootstrap", l.domain, l.file)
	return err
}

func (l launchd) stop(ctx context.Context) error {
	if _, loaded := l.describe(ctx); !loaded {
		return ctx.Err()
	}
	if _, err := callManager(ctx, "launchctl", "bootout", l.target()); err != nil {
		return err
	}
	// bootout returns before the service is gone, and until then bootstrap fails.
	for deadline := time.Now().Add(launchdTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, loaded := l.describe(ctx); !loaded {
			return ctx.Err()
		}
	}
	return fmt.Errorf("launchd has not unloaded %s after %s", l.target(), launchdTimeout)
}

func (launchd) forget(context.Context) error { return nil }

func (l launchd) state(ctx context.Context) (string, error) {
	out, _ := l.describe(ctx)
	if match := launchdState.FindStringSubmatch(out); match != nil {
		return match[1], nil
	}
	return "stopped", ctx.Err()
}
