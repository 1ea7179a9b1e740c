package files

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const updateAudience = `UPDATE attachment_use SET audience = $2 WHERE subject_id = $1`

// Share changes who sees the files of a request or a message.
func Share(tx *store.Tx, subject string, audience directory.Audience) error {
	return tx.Exec(updateAudience, subject, audience)
}
