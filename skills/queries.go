package skills

const (
	versionFields = `workspace_id, name, version, digest, author_type, author_name, task_id, created_at, description`
	ofSkill       = ` FROM skill_version WHERE workspace_id = $1 AND name = $2`

	selectVersion  = `SELECT ` + versionFields + `, manifest` + ofSkill + ` AND version = $3`
	selectNewest   = `SELECT ` + versionFields + `, manifest` + ofSkill + ` ORDER BY version DESC LIMIT 1`
	selectVersions = `SELECT ` + versionFields + ofSkill + ` AND version < $3 ORDER BY version DESC LIMIT $4`
	selectLibrary  = `SELECT ` + versionFields + ` FROM skill_version v WHERE workspace_id = $1 AND name > $2
		AND version = (SELECT MAX(version) FROM skill_version WHERE workspace_id = v.workspace_id AND name = v.name)
		ORDER BY name LIMIT $3`
	countByAgents = `SELECT COUNT(*)` + ofSkill + ` AND version > $3 AND author_type <> 'person'`
	insertVersion = `INSERT INTO skill_version (` + versionFields + `, manifest)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`

	selectBlob = `SELECT data FROM skill_blob WHERE workspace_id = $1 AND digest = $2`
	insertBlob = `INSERT INTO skill_blob (workspace_id, digest, data) VALUES ($1, $2, $3)
		ON CONFLICT (workspace_id, digest) DO NOTHING`

	selectPolicy = `SELECT policy FROM skill_policy WHERE workspace_id = $1`
	savePolicy   = `INSERT INTO skill_policy (workspace_id, policy) VALUES ($1, $2)
		ON CONFLICT (workspace_id) DO UPDATE SET policy = excluded.policy`

	installationFields  = `workspace_id, name, host, person_id, version, request_id, mode, offered, removing`
	fromInstallations   = `SELECT ` + installationFields + ` FROM installation`
	selectInstallation  = fromInstallations + ` WHERE workspace_id = $1 AND name = $2 AND host = $3`
	selectInstallations = fromInstallations + ` WHERE workspace_id = $1 AND name = $2 ORDER BY host`
	selectRemoving      = fromInstallations + ` WHERE host = $1 AND removing`
	selectToOffer       = fromInstallations + ` i WHERE host = $1 AND NOT removing AND mode <> 'manual'
		AND offered < (
		SELECT MAX(version) FROM skill_version v WHERE v.workspace_id = i.workspace_id AND v.name = i.name)`
	saveInstallation = `INSERT INTO installation (` + installationFields + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (workspace_id, name, host) DO UPDATE SET person_id = excluded.person_id, version = excluded.version,
		request_id = excluded.request_id, mode = excluded.mode, offered = excluded.offered,
		removing = excluded.removing`
	deleteInstallation = `DELETE FROM installation WHERE workspace_id = $1 AND name = $2 AND host = $3`

	selectPlacement = `SELECT state, cause FROM placement WHERE request_id = $1`
	selectOpenOn    = `SELECT request_id FROM placement WHERE host = $1 AND state = 'open' ORDER BY request_id`
	selectOpenFor   = `SELECT request_id FROM placement
		WHERE host = $1 AND state = 'open' AND workspace_id = $2 AND name = $3 ORDER BY request_id`
	savePlacement = `INSERT INTO placement (request_id, workspace_id, name, host, state, cause)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (request_id) DO UPDATE SET state = excluded.state, cause = excluded.cause`

	selectMuted = `SELECT person_id FROM skill_mute WHERE person_id = $1`
	insertMute  = `INSERT INTO skill_mute (person_id, workspace_id) VALUES ($1, $2) ON CONFLICT (person_id) DO NOTHING`
	deleteMute  = `DELETE FROM skill_mute WHERE person_id = $1 AND workspace_id = $2`

	selectOnHost  = fromInstallations + ` WHERE host = $1 AND NOT removing`
	selectNeeding = `SELECT name FROM installation WHERE request_id = $1
		UNION ALL SELECT name FROM placement WHERE request_id = $1 AND state = 'open' LIMIT 1`
	deletePlacement = `DELETE FROM placement WHERE request_id = $1`
)
