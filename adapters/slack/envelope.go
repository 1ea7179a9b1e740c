package slack

import (
	"encoding/json"
)

// envelope is a frame from the socket. The types here name only the fields that
// are used, so that a change to any other cannot make an event unreadable.
type envelope struct {
	Type        string          `json:"type"`
	ID          string          `json:"envelope_id"`
	Payload     json.RawMessage `json:"payload"`
	Reason      string          `json:"reason"`
	Connections int             `json:"num_connections"`

	// decode sets at most one of these.
	event       *posted
	interaction *interaction
	command     *command
}

type interaction struct {
	Type        string `json:"type"`
	Trigger     string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	User        struct {
		ID   string `json:"id"`
		Name string `json:"username"`
	} `json:"user"`
	Container struct {
		Channel string `json:"channel_id"`
		Message string `json:"message_ts"`
		Thread  string `json:"thread_ts"`
	} `json:"container"`
	Actions []struct {
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
	View struct {
		ID       string `json:"id"`
		Metadata string `json:"private_metadata"`
		State    struct {
			Values viewState `json:"values"`
		} `json:"state"`
	} `json:"view"`
}

type command struct {
	Name     string `json:"command"`
	Channel  string `json:"channel_id"`
	User     string `json:"user_id"`
	UserName string `json:"user_name"`
	Text     string `json:"text"`
	Trigger  string `json:"trigger_id"`
}

// decode reads a frame. The envelope has its ID, if there is one, even with an error.
func decode(frame []byte) (e envelope, err error) {
	if err := json.Unmarshal(frame, &e); err != nil {
		return e, err
	}
	switch e.Type {
	case "events_api":
		var callback struct{ Event *posted }
		err = json.Unmarshal(e.Payload, &callback)
		e.event = callback.Event
	case "interactive":
		err = json.Unmarshal(e.Payload, &e.interaction)
	case "slash_commands":
		err = json.Unmarshal(e.Payload, &e.command)
	}
	if err != nil {
		return envelope{ID: e.ID}, err
	}
	return e, nil
}
