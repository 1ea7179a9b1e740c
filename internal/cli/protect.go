package cli

import (
	"os"

	"github.com/gateway/gateway/internal/agents/connect"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/config"
)

// protectedPlaces says where the things are that a bridge keeps its agent from.
// It reads no settings, so it works while they are broken or the gateway is down.
func (a *app) protectedPlaces() (protect.Places, error) {
	home, err := config.FindHome(a.home, os.Getenv)
	if err != nil {
		return protect.Places{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return protect.Places{}, err
	}
	user, _ := os.UserHomeDir() // a user with no folder has no settings in it
	settings, err := connect.SettingsFiles(user, os.Getenv)
	return protect.Places{Home: home, Program: program, Settings: settings, Environ: os.Environ()}, err
}
