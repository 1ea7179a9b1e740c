//go:build unix

package service_test

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/ops/service"
)

// standInLaunchctl, like launchd, still knows a service for a moment after bootout, and will not load it twice.
const standInLaunchctl = `#!/bin/sh
cd "${0%/*}"
case "$1 $2" in
"print "*/local.gateway)
	[ -e loaded ] || exit 113
	printf 'gui/501/local.gateway = {\n\tstate = running\n}\n'
	[ ! -e leaving ] || rm leaving loaded ;;
bootout*) [ -e loaded ] && touch leaving ;;
bootstrap*) [ ! -e loaded ] && cp "$3" loaded ;;
esac
`

func TestLaunchdServiceIsInstalledReplacedAndRemoved(t *testing.T) {
	user := t.TempDir()
	if err := os.WriteFile(filepath.Join(user, "launchctl"), []byte(standInLaunchctl), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", user+":"+os.Getenv("PATH"))
	t.Setenv("HOME", user)
	svc, err := service.ForUser("darwin", os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	for _, home := range []string{"/Application Support/gateway", `/R&D <100%> "it's"`} {
		unit, err := svc.Unit(home+"/gateway", home)
		if err == nil {
			err = svc.Install(t.Context(), unit, func() error { return nil })
		}
		if err != nil {
			t.Fatal(err)
		}
		var plist struct {
			Arguments []string `xml:"dict>array>string"`
		}
		loaded, _ := os.ReadFile(filepath.Join(user, "loaded"))
		if err := xml.Unmarshal(loaded, &plist); err != nil || !slices.Equal(plist.Arguments, []string{home + "/gateway", "serve", "--home", home}) {
			t.Errorf("launchd runs %q (%v)", plist.Arguments, err)
		}
	}
	if state, err := svc.State(t.Context()); state != service.Running {
		t.Errorf("the state is %q (%v)", state, err)
	}
	if removed, err := svc.Uninstall(t.Context()); !removed || err != nil {
		t.Fatalf("removed: %v (%v)", removed, err)
	}
	for _, path := range []string{svc.File, filepath.Join(user, "loaded")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}

func TestServiceOnWindowsSaysWhatToUse(t *testing.T) {
	if _, err := service.ForUser("windows", os.Getenv); err == nil || !strings.Contains(err.Error(), "Task Scheduler") {
		t.Errorf("the error is %v", err)
	}
}
