package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/store"
)

const (
	// leastRoom holds the largest attachment, in the journal and again in the database.
	leastRoom  = 64 << 20
	littleRoom = 1 << 30
)

// Home checks a home's files, disk and database. It reports whether the database can be opened as it is.
func (r *Report) Home(ctx context.Context, cfg config.Config) bool {
	home := cfg.Home
	probe, err := os.CreateTemp(home, ".doctor-")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.Add("home", Failed, home+" does not exist", "Run `gateway serve` to make it, or name the right home with --home or GATEWAY_HOME.")
		return false
	case err != nil:
		r.Add("home", Failed, fmt.Sprintf("cannot write in %s: %v", home, errors.Unwrap(err)), "Run this as the user who owns the home, and see that its disk has room.")
		return false
	}
	_ = errors.Join(probe.Close(), os.Remove(probe.Name()))
	r.modes(home)
	r.disk(home)
	if cfg.DatabaseURL != "" {
		return r.postgres(ctx, cfg.DatabaseURL)
	}
	return r.database(ctx, server.DatabasePath(home))
}

func (r *Report) modes(home string) {
	before := len(r.Checks)
	shared := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows"
	}
	if shared(home) {
		r.Add("home", Warning, "other users can enter "+home, fmt.Sprintf("Run: chmod 700 %q", home))
		for _, path := range server.SecretFiles(home) {
			if shared(path) {
				r.Add("home", Failed, "other users can open "+path+", which holds secrets", fmt.Sprintf("Run: chmod 600 %q", path))
			}
		}
		if path := config.SettingsPath(home); shared(path) {
			r.Add("home", Warning, "other users can open "+path, fmt.Sprintf("If it holds a token, run: chmod 600 %q", path))
		}
	}
	if len(r.Checks) == before {
		r.Pass("home", "%s", home)
	}
}

func (r *Report) disk(home string) {
	const fix = "Make room on that disk. A shorter [retention] keep stops the database from growing."
	free, err := freeSpace(home)
	detail := fmt.Sprintf("%d MiB free", free>>20)
	switch {
	case err != nil:
		r.Add("disk", Skipped, "cannot tell the free space: "+err.Error(), "")
	case free < leastRoom:
		r.Add("disk", Failed, detail+"; on a full disk the gateway refuses new work", fix)
	case free < littleRoom:
		r.Add("disk", Warning, detail, fix)
	default:
		r.Pass("disk", "%s", detail)
	}
}

func (r *Report) database(ctx context.Context, path string) bool {
	switch format, err := store.Inspect(ctx, path); {
	case errors.Is(err, fs.ErrNotExist):
		r.Add("database", Failed, path+" does not exist", "Run `gateway serve` to make it, or `gateway restore FILE`.")
	case err != nil:
		r.Add("database", Failed, err.Error(), "Check that this user can open "+path+". If it is damaged, keep it, and `gateway restore FILE --home NEW`.")
	case format.Found > format.Known:
		r.Add("database", Failed, "a newer gateway wrote it", "Upgrade the gateway, or restore a backup from before the upgrade.")
	case format.Found < format.Known:
		r.Add("database", Warning, "an older gateway wrote it", "Run `gateway backup FILE`, and restart `gateway serve`, which upgrades it.")
	default:
		r.Pass("database", "intact")
		return true
	}
	return false
}

// postgres never shows the address, which may hold a password.
func (r *Report) postgres(ctx context.Context, address string) bool {
	switch format, err := store.Inspect(ctx, address); {
	case err != nil:
		r.Add("database", Failed, "PostgreSQL: "+err.Error(), "Check that it is running, and GATEWAY_DATABASE_URL ([database] url). `gateway serve` fills an empty database.")
	case format.Found > format.Known:
		r.Add("database", Failed, "a newer gateway wrote it", "Upgrade this replica.")
	case format.Found < format.Known:
		r.Add("database", Warning, "an older gateway wrote it", "Back it up with pg_dump, stop every replica, and start them again, which upgrades it.")
	default:
		r.Pass("database", "PostgreSQL answers")
		return true
	}
	return false
}

// Rooms checks who is paired, and whether their chats take cards. on names the platforms that are set up.
func (r *Report) Rooms(ctx context.Context, cfg config.Config, on []string) {
	db, err := server.OpenDatabase(ctx, cfg, store.Options{})
	if err == nil {
		err = errors.Join(db.Read(ctx, func(tx *store.Tx) error { return r.rooms(tx, on) }), db.Close())
	}
	if err != nil {
		r.Add("people", Failed, err.Error(), "Check that this user can open the database.")
	}
}

func (r *Report) rooms(tx *store.Tx, on []string) error {
	workspaces, err := store.Workspaces(tx)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		people, err := directory.People(tx, workspace)
		if err != nil {
			return err
		}
		rooms, err := directory.OpenRooms(tx, workspace)
		if err != nil {
			return err
		}
		for _, p := range people {
			if len(on) > 0 && !slices.ContainsFunc(rooms, func(room directory.Room) bool { return room.Person.ID == p.ID && room.Project == "" }) {
				r.Add("people", Warning, p.Name+" has no private chat, and so has to look in the inbox", fmt.Sprintf("Run: gateway pair --person %q", p.Name))
			}
		}
		for _, room := range rooms {
			cause, err := mediation.WhyUnreachable(tx, room.ID)
			switch place := room.Name() + " " + consent.Where(room.Platform); {
			case err != nil:
				return err
			case cause != "":
				r.Add("rooms", Failed, place+" cannot be reached: "+cause, "Unblock the bot or let it back into that chat, and send it any message there.")
			case !slices.Contains(on, room.Platform):
				r.Add("rooms", Warning, place+" gets no cards, since that platform is off", "Run `gateway platform add "+room.Platform+"`, or `gateway unpair`.")
			default:
				r.Pass("rooms", "%s is paired, and has refused no card", place)
			}
		}
	}
	return nil
}
