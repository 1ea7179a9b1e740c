// Package files keeps attachments in the database, byte for byte.
//
// A file can be read by its uploader, and by whoever may see something that uses it.
package files

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	attachmentKind = "att"
	// An upload that no request uses is dropped after a while, and until then counts against its uploader.
	unusedLifetime = 24 * time.Hour
	maxUnused      = 100

	// MaxSize is the largest file.
	MaxSize = 20 << 20
	// MaxCount is the most files that one request or message may have.
	MaxCount = 10
)

var errNoAttachment = fault.New(fault.NotFound, "attachment not found")

// Attachment describes a stored file. Its bytes are never altered.
type Attachment struct {
	ID     string `json:"id,omitempty"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

func attachmentColumns(a *Attachment) []any { return []any{&a.ID, &a.Name, &a.Size, &a.Digest} }

// Upload is a file that has been named and hashed, which is done before the write begins.
type Upload struct {
	file Attachment
	data []byte
}

// NewUpload prepares a file for Store, under a name that is safe on any system.
func NewUpload(name string, data []byte) Upload {
	file := Attachment{Name: card.SafeName(mask.Text(name)), Size: int64(len(data)), Digest: digest.Of(data)}
	return Upload{file: file, data: data}
}

// Store keeps the file. The same name and bytes from the same caller are the
// same attachment, so an upload is safe to repeat.
func (u Upload) Store(tx *store.Tx, who directory.Caller) (Attachment, error) {
	if err := remove(tx, deleteUnused, who.ID(), tx.Now().Add(-unusedLifetime)); err != nil {
		return Attachment{}, err
	}
	file := u.file
	same, found, err := store.One(tx, attachmentColumns, selectSameAttachment, who.ID(), file.Digest, file.Name)
	if err != nil {
		return Attachment{}, err
	}
	if found {
		return same, tx.Exec(keepUnused, same.ID, tx.Now())
	}
	unused, err := store.Scalar[int](tx, countUnused, who.ID())
	if err != nil {
		return Attachment{}, err
	}
	if unused >= maxUnused {
		return Attachment{}, fault.New(fault.LimitExceeded,
			"%d uploads wait to be used, which is the limit; each is dropped after a day", unused)
	}
	if err := tx.CheckSpace(file.Size); err != nil {
		return Attachment{}, err
	}
	file.ID = ids.New(attachmentKind)
	tx.ChargeTo(file.ID)
	err = tx.Exec(insertAttachment, file.ID, who.Workspace(), who.ID(), file.Name, file.Size, file.Digest, tx.Now())
	if err != nil {
		return file, err
	}
	return file, tx.Exec(insertAttachmentData, file.ID, who.Workspace(), u.data)
}

type ownedAttachment struct {
	Attachment
	uploader string
}

func ownedColumns(a *ownedAttachment) []any {
	return append(attachmentColumns(&a.Attachment), &a.uploader)
}

// Uploaded returns the descriptions of files that the caller has uploaded.
func Uploaded(tx *store.Tx, by directory.Caller, attachmentIDs []string) ([]Attachment, error) {
	if len(attachmentIDs) > MaxCount {
		return nil, fault.Invalid("attachments", "has %d files; the limit is %d", len(attachmentIDs), MaxCount)
	}
	var files []Attachment
	for i, id := range attachmentIDs {
		file, found, err := store.One(tx, ownedColumns, selectAttachment, id)
		if err != nil {
			return nil, err
		}
		if !found || file.uploader != by.ID() {
			return nil, notUploaded(i)
		}
		files = append(files, file.Attachment)
	}
	return files, nil
}

func notUploaded(index int) error {
	return fault.Invalid(fmt.Sprintf("attachments[%d]", index),
		"is not the id of a file that this caller uploaded to /v1/attachments")
}

// Use ties files to the request or message that has them, and says who sees that.
func Use(tx *store.Tx, all []Attachment, subject, workspace, agentID string, audience directory.Audience) error {
	for i, file := range all {
		kept, err := tx.Changed(markUsed, file.ID)
		if err != nil {
			return err
		}
		if !kept {
			return notUploaded(i)
		}
		if err := tx.Exec(insertUse, file.ID, subject, workspace, agentID, audience); err != nil {
			return err
		}
	}
	return nil
}

// Share changes who sees the files of a request or a message.
func Share(tx *store.Tx, subject string, audience directory.Audience) error {
	return tx.Exec(updateAudience, subject, audience)
}

// Discard drops those of the files that nothing uses.
func Discard(tx *store.Tx, all []Attachment) error {
	for _, file := range all {
		if err := remove(tx, deleteIfUnused, file.ID); err != nil {
			return err
		}
	}
	return nil
}

type use struct {
	workspace, agent string
	audience         directory.Audience
}

func useColumns(u *use) []any { return []any{&u.workspace, &u.agent, &u.audience} }

// Download returns a file to its uploader, or to whoever may see something that uses it.
func Download(tx *store.Tx, who directory.Caller, id string) (Attachment, []byte, error) {
	file, err := store.Need(tx, errNoAttachment, ownedColumns, selectAttachment, id)
	if err != nil {
		return Attachment{}, nil, err
	}
	uses, err := store.All(tx, useColumns, selectUses, id)
	sees := func(u use) bool { return who.Sees(u.workspace, u.agent, u.audience) }
	if file.uploader != who.ID() && !slices.ContainsFunc(uses, sees) {
		return Attachment{}, nil, cmp.Or[error](err, errNoAttachment)
	}
	data, err := file.Load(tx)
	return file.Attachment, data, err
}

// Load returns the file's bytes.
func (a Attachment) Load(tx *store.Tx) ([]byte, error) {
	return store.Scalar[[]byte](tx, selectAttachmentData, a.ID)
}
