package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

// Home checks a home's files, disk and database. It reports whether the database can be opened as it is.
func (r *Report) Home(ctx context.Context, cfg config.Config) bool {
	home := cfg.Home
	probe, err := os.CreateTemp(home, ".doctor-")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.Fail("home", home+" does not exist",
			"Run `gateway serve` to make it, or name the right home with --home or GATEWAY_HOME.")
		return false
	case err != nil:
		r.Fail("home", fmt.Sprintf("cannot write in %s: %v", home, errors.Unwrap(err)),
			"Run this as the user who owns the home, and see that its disk has room.")
		return false
	}
	_ = errors.Join(probe.Close(), os.Remove(probe.Name()))
	r.modes(home)
	r.disk(ctx, cfg)
	if cfg.DatabaseURL != "" {
		return r.postgres(ctx, cfg.DatabaseURL)
	}
	return r.database(ctx, config.DatabasePath(home))
}

func (r *Report) modes(home string) {
	shared := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows"
	}
	if !shared(home) {
		r.Pass("home", "%s", home)
		return
	}
	r.Add("home", Warning, "other users can enter "+home, "Run "+shell("chmod", "700", home)+".")
	for _, path := range config.SecretFiles(home) {
		if shared(path) {
			r.Fail("home", "other users can open "+path+", which holds secrets",
				"Run "+shell("chmod", "600", path)+".")
		}
	}
	if path := config.SettingsPath(home); shared(path) {
		r.Add("home", Warning, "other users can open "+path,
			"If it holds a token, run "+shell("chmod", "600", path)+".")
	}
}

func (r *Report) database(ctx context.Context, path string) bool {
	switch format, err := store.Inspect(ctx, path); {
	case errors.Is(err, fs.ErrNotExist):
		r.Fail("database", path+" does not exist", "Run `gateway serve` to make it, or `gateway restore FILE`.")
	case err != nil:
		r.Fail("database", err.Error(),
			"Check that this user can open "+path+". If it is damaged, keep it, and `gateway restore FILE --home NEW`.")
	case format.Found > format.Known:
		r.Fail("database", "a newer gateway wrote it",
			"Upgrade the gateway, or restore a backup from before the upgrade.")
	case format.Found < format.Known:
		r.Add("database", Warning, "an older gateway wrote it",
			"Run `gateway backup FILE`, and restart `gateway serve`, which upgrades it.")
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
		r.Fail("database", "PostgreSQL: "+err.Error(), "Check that it is running, "+
			"and GATEWAY_DATABASE_URL ([database] url). `gateway serve` fills an empty database.")
	case format.Found > format.Known:
		r.Fail("database", "a newer gateway wrote it", "Upgrade this replica.")
	case format.Found < format.Known:
		r.Add("database", Warning, "an older gateway wrote it",
			"Back it up with pg_dump, stop every replica, and start them again, which upgrades it.")
	default:
		r.Pass("database", "PostgreSQL answers")
		return true
	}
	return false
}
