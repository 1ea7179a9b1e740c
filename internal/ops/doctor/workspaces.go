package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/store"
)

// Workspaces checks who is paired, and whether chats and webhooks take what they are sent.
// on names the platforms that are set up.
func (r *Report) Workspaces(ctx context.Context, cfg config.Config, on []string) {
	db, err := admin.OpenDatabase(ctx, cfg)
	if err == nil {
		err = errors.Join(db.Read(ctx, func(tx *store.Tx) error {
			ids, err := store.Workspaces(tx)
			for i := 0; err == nil && i < len(ids); i++ {
				err = r.workspace(tx, ids[i], on, cfg.Storage())
			}
			return err
		}), db.Close())
	}
	if err != nil {
		r.Fail("people", err.Error(), "Check that this user can open the database.")
	}
}

// workspace is a workspace's name.
type workspace string

// command returns a gateway command that names this workspace, so that it cannot change a namesake in another.
func (w workspace) command(args ...string) string {
	if w != "default" {
		args = append(args, "--workspace", string(w))
	}
	return shell(append([]string{"gateway"}, args...)...)
}

// shell quotes a command so that it can be pasted.
func shell(words ...string) string {
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			words[i] = quoted
		}
	}
	return "`" + strings.Join(words, " ") + "`"
}

func (r *Report) workspace(tx *store.Tx, id string, on []string, storageLimit int64) error {
	name, nameErr := directory.WorkspaceKey(tx, id)
	people, peopleErr := directory.People(tx, id)
	team := admin.AsAdministrator(tx, id)
	rooms, roomsErr := team.Rooms(func(string) string { return "" })
	hooks, hooksErr := team.Webhooks()
	agents, agentsErr := team.Agents()
	if err := errors.Join(nameErr, peopleErr, roomsErr, hooksErr, agentsErr); err != nil {
		return err
	}
	w := workspace(name)
	for _, p := range people {
		isTheirs := func(room admin.Room) bool { return room.Person.ID == p.ID && room.Project == "" }
		if len(on) > 0 && !slices.ContainsFunc(rooms, isTheirs) {
			r.Add("people", Warning, p.Name+" has no private chat, and so has to look in the inbox",
				"Run "+w.command("pair", "--person", p.Name)+".")
		}
	}
	for _, room := range rooms {
		r.room(w, room, on)
	}
	for _, hook := range hooks {
		r.webhook(w, hook)
	}
	r.storage(w, agents, storageLimit)
	return nil
}

func (r *Report) room(w workspace, room admin.Room, on []string) {
	switch place := room.Name() + " " + consent.Where(room.Platform); {
	case !slices.Contains(on, room.Platform):
		end := w.command("unpair", "--person", room.Person.Name, "--platform", room.Platform)
		if room.Project != "" {
			end = w.command("room", "unbind", room.ID)
		}
		r.Add("rooms", Warning, place+" gets no cards, since that platform is off",
			"Run "+shell("gateway", "platform", "add", room.Platform)+", or "+end+".")
	case room.Problem != "":
		r.Fail("rooms", place+" cannot be reached: "+room.Problem,
			"Unblock the bot or let it back into that chat, and send it any message there.")
	default:
		r.Pass("rooms", "%s is paired, and has refused no card", place)
	}
}

func (r *Report) webhook(w workspace, hook webhook.Status) {
	if hook.Failures == 0 {
		r.Pass("webhooks", "that of %s is not failing", hook.Agent)
		return
	}
	r.Fail("webhooks",
		fmt.Sprintf("that of %s is failing, with a backlog of %d: %s", hook.Agent, hook.Backlog, hook.LastError),
		"Mend its endpoint, or run "+w.command("webhook", "remove", "--agent", hook.Agent)+
			". Until then retention keeps all later work.")
}
