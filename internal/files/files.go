// Package files keeps attachments in the database, byte for byte.
//
// A file can be read by its uploader, and by whoever may see something that uses it.
package files

import (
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
	switch same, found, err := store.One(tx, attachmentColumns, selectSameAttachment, who.ID(), u.file.Digest, u.file.Name); {
	case err != nil:
		return same, err
	case found:
		return same, tx.Exec(keepUnused, same.ID, tx.Now())
	}
	switch unused, err := store.Scalar[int](tx, countUnused, who.ID()); {
	case err != nil:
		return Attachment{}, err
	case unused >= maxUnused:
		return Attachment{}, fault.New(fault.LimitExceeded,
			"%d uploads wait to be used, which is the limit; each is dropped after a day", unused)
	}
	if err := tx.CheckSpace(u.file.Size); err != nil {
		return Attachment{}, err
	}
	file := u.file
	file.ID = ids.New(attachmentKind)
	tx.ChargeTo(file.ID)
	if err := tx.Exec(insertAttachment, file.ID, who.Workspace(), who.ID(), file.Name, file.Size, file.Digest, tx.Now()); err != nil {
		return file, err
	}
	return file, tx.Exec(insertAttachmentData, file.ID, who.Workspace(), u.data)
}

type ownedAttachment struct {
	Attachment
	uploader string
}

func findAttachment(tx *store.Tx, id string) (ownedAttachment, bool, error) {
	if ids.Kind(id) != attachmentKind {
		return ownedAttachment{}, false, nil
	}
	columns := func(a *ownedAttachment) []any { return append(attachmentColumns(&a.Attachment), &a.uploader) }
	return store.One(tx, columns, selectAttachment, id)
}

// Uploaded returns the descriptions of files that the caller has uploaded.
func Uploaded(tx *store.Tx, by directory.Caller, attachmentIDs []string) ([]Attachment, error) {
	if len(attachmentIDs) > MaxCount {
		return nil, fault.Invalid("attachments", "has %d files; the limit is %d", len(attachmentIDs), MaxCount)
	}
	var files []Attachment
	for i, id := range attachmentIDs {
		file, found, err := findAttachment(tx, id)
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
	return fault.Invalid(fmt.Sprintf("attachments[%d]", index), "is not the id of a file that this caller uploaded to /v1/attachments")
}

// Use ties files to the request or message that has them, and says who sees that.
func Use(tx *store.Tx, all []Attachment, subject, workspace, agentID string, audience directory.Audience) error {
	for i, file := range all {
		switch kept, err := tx.Changed(markUsed, file.ID); {
		case err != nil:
			return err
		case !kept:
			return notUploaded(i)
		}
		if err := tx.Exec(insertUse, file.ID, subject, workspace, agentID, audience); err != nil {
			return err
		}
	}
	return nil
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

// Download returns a file to its uploader, or to whoever may see something that uses it.
func Download(tx *store.Tx, who directory.Caller, id string) (Attachment, []byte, error) {
	file, found, err := findAttachment(tx, id)
	if err == nil && found && file.uploader != who.ID() {
		var uses []use
		uses, err = store.All(tx, func(u *use) []any { return []any{&u.workspace, &u.agent, &u.audience} }, selectUses, id)
		found = slices.ContainsFunc(uses, func(u use) bool { return who.Sees(u.workspace, u.agent, u.audience) })
	}
	if err == nil && !found {
		err = errNoAttachment
	}
	if err != nil {
		return Attachment{}, nil, err
	}
	data, err := file.Load(tx)
	return file.Attachment, data, err
}

// Load returns the file's bytes.
func (a Attachment) Load(tx *store.Tx) ([]byte, error) {
	return store.Scalar[[]byte](tx, selectAttachmentData, a.ID)
}
