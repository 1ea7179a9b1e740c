package slack

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const defaultCommand = "gateway"

// Slack takes 32 characters, with the slash.
var commandPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,30}$`)

// commandName checks the name of the slash command, and returns it without the slash.
func commandName(setting string) (string, error) {
	name := strings.TrimPrefix(strings.ToLower(cmp.Or(setting, defaultCommand)), "/")
	if !commandPattern.MatchString(name) {
		return "", errors.New("the Slack command ([slack] command, or SLACK_COMMAND) should be a name such as " +
			"gateway-ops: up to 31 of a-z, 0-9, - and _, starting with a letter or a digit")
	}
	return name, nil
}

// scopes lists those that the adapter cannot work without.
func scopes() []string {
	return []string{
		"chat:write", "commands", "files:read", "files:write",
		"im:write", "im:history", "channels:history", "groups:history",
	}
}

// manifest returns the app manifest, in YAML. The app is named after its command, so that two can be told apart.
func manifest(command string) string {
	return fmt.Sprintf(`display_information:
  name: %[1]q
  description: Approve or deny what your agents ask to do
features:
  bot_user:
    display_name: %[1]q
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /%[1]s
      description: Give the gateway a command
      usage_hint: help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - %[2]s
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - message.im
      - message.channels
      - message.groups
      - app_home_opened
      - app_uninstalled
      - tokens_revoked
`, command, strings.Join(append(scopes(), reactionScope), "\n      - "))
}
