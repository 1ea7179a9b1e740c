package connect

import "github.com/gateway/gateway/internal/agents/hook"

// SettingsFiles lists the user settings files of every agent that can be connected.
func SettingsFiles(userHome string, getenv func(string) string) ([]string, error) {
	var paths []string
	for _, host := range []hook.Host{hook.ClaudeCode, hook.Codex, hook.Gemini} {
		files, err := Setup{Host: host, UserHome: userHome, Getenv: getenv}.files()
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}
