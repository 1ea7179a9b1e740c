package server

import (
	"context"
	"io"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/skills"
	"github.com/gateway/gateway/internal/store"
)

// HomeFiles names the files beside the database that a new home needs. Any of them may be missing.
func HomeFiles() []string {
	return []string{config.SettingsPath(""), config.CredentialsPath(""), hostFile, tokenFile}
}

// Hold keeps every server out of a home until the result is closed.
func Hold(ctx context.Context, home string) (io.Closer, error) { return lockHome(ctx, home) }

// Revived counts what a restore has changed.
type Revived struct {
	Voided  int `json:"voided"`
	Unknown int `json:"unknown"`
	Pending int `json:"pending"`
	Skills  int `json:"skills"`
}

// Revive makes a database from a backup safe to serve, although time has passed, and puts installed skills' files back.
func Revive(ctx context.Context, cfg config.Config, db *store.DB, backupAt time.Time) (r Revived, err error) {
	owner, err := store.Change(ctx, db, func(tx *store.Tx) (owner directory.Person, err error) {
		if r.Voided, r.Pending, err = consent.AfterRestore(tx, backupAt); err != nil {
			return owner, err
		}
		if r.Unknown, err = runs.AfterRestore(tx); err != nil {
			return owner, err
		}
		if err := mediation.RefreshAll(tx); err != nil {
			return owner, err
		}
		if owner, err = directory.Bootstrap(tx); err != nil {
			return owner, err
		}
		return owner, recordRestore(tx, backupAt)
	})
	if err != nil {
		return r, err
	}
	host, err := hostName(cfg.Home, db.Shared())
	if err != nil {
		return r, err
	}
	r.Skills, err = skills.NewService(db, skills.Options{Host: host, Dir: SkillsDir(cfg), FirstWorkspace: owner.Workspace}).PutBack(ctx)
	return r, err
}

func recordRestore(tx *store.Tx, backupAt time.Time) error {
	data := struct {
		BackupAt time.Time `json:"backup_at"`
	}{backupAt}
	workspaces, err := store.Workspaces(tx)
	for i := 0; err == nil && i < len(workspaces); i++ {
		err = store.Record(tx, store.Event{Workspace: workspaces[i], Type: "gateway.restored", Subject: workspaces[i], Actor: directory.Admin()}, data)
	}
	return err
}
