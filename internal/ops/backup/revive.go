package backup

import (
	"context"
	"errors"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

// Revived counts what a restore has changed.
type Revived struct {
	Voided   int `json:"voided"`
	Unknown  int `json:"unknown"`
	Pending  int `json:"pending"`
	Messages int `json:"messages"`
	Grants   int `json:"grants"`
	Skills   int `json:"skills"`
}

// revive makes a database from a backup safe to serve, although time has passed, and puts installed skills' files back.
func revive(ctx context.Context, cfg config.Config, db *store.DB, backupAt time.Time) (r Revived, err error) {
	owner, err := store.Change(ctx, db, func(tx *store.Tx) (directory.Person, error) {
		owner, err := directory.Bootstrap(tx)
		if err != nil {
			return owner, err
		}
		r, err = reviveRows(tx, backupAt)
		return owner, err
	})
	if err != nil {
		return r, err
	}
	host, err := config.HostName(cfg.Home, db.Shared())
	if err != nil {
		return r, err
	}
	disk := skills.Disk{Host: host, Dir: cfg.SkillsRoot(), FirstWorkspace: owner.Workspace}
	r.Skills, err = skills.NewService(db, skills.Options{Disk: disk}).RestoreFolders(ctx)
	return r, err
}

func reviveRows(tx *store.Tx, backupAt time.Time) (r Revived, err error) {
	if r.Voided, r.Pending, err = consent.AfterRestore(tx, backupAt); err != nil {
		return r, err
	}
	if r.Unknown, err = runs.AfterRestore(tx); err != nil {
		return r, err
	}
	workspaces, err := store.Workspaces(tx)
	if err != nil {
		return r, err
	}
	for _, workspace := range workspaces {
		if err := r.addWorkspace(tx, workspace, backupAt); err != nil {
			return r, err
		}
	}
	return r, errors.Join(admin.AfterRestore(tx), mediation.AfterRestore(tx, backupAt))
}

func (r *Revived) addWorkspace(tx *store.Tx, workspace string, backupAt time.Time) error {
	messages, err := steering.AfterRestore(tx, workspace)
	if err != nil {
		return err
	}
	grants, err := policy.AfterRestore(tx, workspace)
	if err != nil {
		return err
	}
	r.Messages += messages
	r.Grants += grants
	event := store.Event{
		Workspace: workspace, Type: store.GatewayRestored,
		Subject: workspace, Actor: directory.Admin(),
	}
	return store.Record(tx, event, struct {
		BackupAt time.Time `json:"backup_at"`
	}{backupAt})
}
