package slack

import (
	"encoding/json"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// maxViewSize is how many bytes a view may have.
const maxViewSize = 250_000

// OpenHome opens the app's Home tab.
func (s *Server) OpenHome(u emulator.User) emulator.Event { return s.openTab(u, "home") }

// OpenMessages opens the app's Messages tab, of which Slack tells with the same event.
func (s *Server) OpenMessages(u emulator.User) emulator.Event { return s.openTab(u, "messages") }

func (s *Server) openTab(u emulator.User, tab string) emulator.Event {
	defer s.change()()
	ts := s.nextTS()
	return s.publish(ts, object{
		"type": "app_home_opened", "user": u.ID, "channel": u.DM.Chat, "tab": tab, "event_ts": ts,
	})
}

// Home returns what a person's Home tab shows. Its Text is empty if the app has published nothing there.
func (s *Server) Home(u emulator.User) emulator.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := s.homes[u.ID]
	return emulator.Message{Text: shown.text(), Buttons: shown.buttons, Live: shown.live}
}

// Permalink returns the address of one of the bot's messages.
func (s *Server) Permalink(m emulator.Message) string {
	if m.Thread == "" {
		return s.permalink(m.Chat, m.ID)
	}
	return s.permalink(m.Chat, m.ID) + "?cid=" + m.Chat + "&thread_ts=" + m.Thread
}

func (s *Server) publishView(p params) object {
	var v struct {
		Type   string
		Blocks []node
	}
	var shown layout
	shown.require(json.Unmarshal([]byte(p["view"]), &v) == nil && v.Type == "home", "view must be a home")
	shown.require(p["user_id"] != "", "user_id is required")
	shown.readBlocks(v.Blocks, maxViewBlocks)
	if refusal := shown.refusal("invalid_arguments"); refusal != nil {
		return refusal
	}
	if len(p["view"]) > maxViewSize {
		return refuse("view_too_large")
	}
	s.homes[p["user_id"]] = shown
	return object{"ok": true, "view": object{"id": s.nextID("V"), "team_id": teamID, "app_id": appID, "type": v.Type}}
}
