package cli

import (
	"os"
	"path/filepath"

	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/coding"
)

// protectedPlaces says where the things are that a bridge keeps its agent from.
// It reads no settings, so it works while they are broken or the gateway is down.
func (a *app) protectedPlaces() (protect.Places, error) {
	home, err := a.findHome()
	if err != nil {
		return protect.Places{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return protect.Places{}, err
	}
	user, _ := os.UserHomeDir() // a user with no folder has no settings in it
	places := protect.Places{Home: home, Program: program, Environ: os.Environ()}
	for _, agent := range coding.All {
		if agent.Settings == nil {
			continue
		}
		for _, file := range agent.Settings(user, os.Getenv).Files {
			path, err := filepath.Abs(file.Path)
			if err != nil {
				return places, err
			}
			places.Settings = append(places.Settings, path)
		}
	}
	return places, nil
}
