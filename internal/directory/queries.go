package directory

const (
	selectWorkspace    = `SELECT id FROM workspace WHERE name_key = $1`
	selectWorkspaceKey = `SELECT name_key FROM workspace WHERE id = $1`
	insertWorkspace    = `INSERT INTO workspace (id, name, name_key, created_at) VALUES ($1, $2, $3, $4)`

	personFields = `p.id, p.workspace_id, p.name, p.role, p.time_zone, p.away, p.aliases, p.quiet_hours`
	fromPeople   = `SELECT ` + personFields + ` FROM person p WHERE p.removed_at IS NULL`

	selectPeople       = fromPeople + ` AND p.workspace_id = $1 ORDER BY p.id`
	selectPerson       = fromPeople + ` AND p.id = $1`
	selectPersonByName = fromPeople + ` AND p.workspace_id = $1 AND p.name_key = $2`
	selectFirstInRole  = fromPeople + ` AND p.workspace_id = $1 AND p.role = $2 ORDER BY p.id LIMIT 1`
	insertPerson       = `INSERT INTO person (id, workspace_id, name, name_key, role, created_at)
		VALUES ($1, $2, $3, $4, $5, $6)`
	updatePerson = `UPDATE person SET name = $2, name_key = $3, role = $4, time_zone = $5, aliases = $6,
		quiet_hours = $7 WHERE id = $1`
	updateAway   = `UPDATE person SET away = $2 WHERE id = $1 AND away <> $2`
	removePerson = `UPDATE person SET removed_at = $2 WHERE id = $1`

	fromAgents = `SELECT id, workspace_id, name, COALESCE(owner_id, '') FROM agent`

	selectAgent       = fromAgents + ` WHERE id = $1`
	selectAgentByName = fromAgents + ` WHERE workspace_id = $1 AND name_key = $2 AND removed_at IS NULL`
	insertAgent       = `INSERT INTO agent (id, workspace_id, name, name_key, created_at) VALUES ($1, $2, $3, $4, $5)`
	updateAgentOwner  = `UPDATE agent SET owner_id = NULLIF($2, '') WHERE id = $1`
	disownAgents      = `UPDATE agent SET owner_id = NULL WHERE owner_id = $1`

	selectAgentByToken  = fromAgents + ` WHERE id = (SELECT holder_id FROM token WHERE hash = $1 AND kind = 'agent')`
	selectPersonByToken = fromPeople + ` AND p.id = (
		SELECT holder_id FROM token WHERE hash = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3))`
	//nolint:gosec // a query about tokens, not a token
	selectTokens = `SELECT t.id, t.kind, COALESCE(a.name, p.name), t.created_at
		FROM token t LEFT JOIN agent a ON a.id = t.holder_id LEFT JOIN person p ON p.id = t.holder_id
		WHERE t.workspace_id = $1 AND t.kind <> 'login' AND (t.expires_at IS NULL OR t.expires_at > $2) ORDER BY t.id`
	insertToken = `INSERT INTO token (id, workspace_id, kind, hash, holder_id, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`
	deleteToken       = `DELETE FROM token WHERE workspace_id = $1 AND id = $2`
	deleteTokenByHash = `DELETE FROM token WHERE hash = $1 AND kind = $2`
	deleteTokensOf    = `DELETE FROM token WHERE holder_id = $1`
	deleteTimedTokens = `DELETE FROM token WHERE expires_at IS NOT NULL`
	selectSessionID   = `SELECT id FROM token WHERE hash = $1 AND kind = 'session'`
	countCredentials  = `SELECT (SELECT COUNT(*) FROM identity WHERE person_id = $1) + (SELECT COUNT(*) FROM token
		WHERE holder_id = $1 AND kind <> 'login' AND (expires_at IS NULL OR expires_at > $2))`
	deleteExpiredTokens = `DELETE FROM token WHERE expires_at <= $1`

	selectPersonOf   = fromPeople + ` AND p.id = (SELECT person_id FROM identity WHERE platform = $1 AND user_id = $2)`
	selectIdentities = `SELECT platform, user_id, user_name, invited_by FROM identity WHERE person_id = $1
		ORDER BY created_at`
	selectAccounts = `SELECT person_id, user_id FROM identity WHERE platform = $1 AND workspace_id = $2
		ORDER BY user_id`
	upsertIdentity = `INSERT INTO identity
		(platform, user_id, workspace_id, person_id, user_name, created_at, invited_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (platform, user_id) DO UPDATE SET user_name = excluded.user_name`
	// Whoever has ever had a way in counts, and so does a removed namesake, since rules name people.
	countPastAccess = `SELECT COUNT(*) FROM person p JOIN person same ON same.workspace_id = p.workspace_id
		AND same.name_key = p.name_key
		WHERE p.id = $1 AND (same.had_token OR EXISTS (SELECT 1 FROM room WHERE person_id = same.id))`
	deleteIdentity = `DELETE FROM identity WHERE platform = $1 AND user_id = $2`

	fromRooms = `SELECT r.id, r.workspace_id, r.platform, r.chat, r.thread, r.name, r.opened_at,
		r.closed_at IS NOT NULL, ` + personFields + `
		FROM room r JOIN person p ON p.id = r.person_id`

	selectRoom     = fromRooms + ` WHERE r.id = $1`
	selectRoomName = `SELECT r.platform, r.name, p.name FROM room r JOIN person p ON p.id = r.person_id
		WHERE r.id = $1`
	selectRoomsAt = fromRooms + ` WHERE r.platform = $1 AND r.chat = $2 AND r.closed_at IS NULL
		ORDER BY r.thread DESC`
	selectRoomsOn   = fromRooms + ` WHERE r.platform = $1 AND r.closed_at IS NULL ORDER BY r.id`
	selectRoomsOf   = fromRooms + ` WHERE r.person_id = $1 AND r.name = '' ORDER BY r.id`
	selectOpenRooms = fromRooms + ` WHERE r.workspace_id = $1 AND r.closed_at IS NULL ORDER BY r.id`
	selectProjects  = `SELECT DISTINCT name FROM room WHERE workspace_id = $1 AND name <> '' AND closed_at IS NULL
		ORDER BY name`
	insertRoom = `INSERT INTO room (id, workspace_id, platform, chat, thread, name, person_id, opened_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	selectSameRoom = `SELECT id FROM room WHERE workspace_id = $1 AND platform = $2 AND chat = $3 AND thread = $4
		AND name = $5 AND (name <> '' OR person_id = $6) ORDER BY closed_at IS NOT NULL LIMIT 1`
	reopenRoom = `UPDATE room SET closed_at = NULL, person_id = $2, opened_at = $3 WHERE id = $1
		AND closed_at IS NOT NULL`
	closeRoom  = `UPDATE room SET closed_at = $2 WHERE id = $1`
	closeRooms = `UPDATE room SET closed_at = $3 WHERE person_id = $1 AND platform = $2 AND name = ''
		AND closed_at IS NULL`
	moveRoom = `UPDATE room SET chat = $2 WHERE id = $1`

	selectCodeHolder = fromPeople + ` AND p.id = (
		SELECT person_id FROM pairing_code WHERE hash = $1 AND expires_at > $2 AND reserved_for IN ('', $3))`
	insertCode = `INSERT INTO pairing_code (hash, workspace_id, person_id, expires_at, inviter_id)
		VALUES ($1, $2, $3, $4, $5)`
	selectInviter     = `SELECT inviter_id FROM pairing_code WHERE hash = $1`
	selectEarlierChat = `SELECT id FROM room WHERE workspace_id = $1 AND platform = $2 AND chat = $3
		AND name = '' LIMIT 1`
	reserveCode        = `UPDATE pairing_code SET reserved_for = $2 WHERE hash = $1 AND reserved_for = ''`
	deleteCode         = `DELETE FROM pairing_code WHERE hash = $1`
	deleteCodesOf      = `DELETE FROM pairing_code WHERE person_id = $1`
	deleteAllCodes     = `DELETE FROM pairing_code`
	deleteExpiredCodes = `DELETE FROM pairing_code WHERE expires_at <= $1`

	insertMember  = `INSERT INTO audience_member (subject_id, member) VALUES ($1, $2)`
	deleteMembers = `DELETE FROM audience_member WHERE subject_id = $1`

	countMisses     = `SELECT COUNT(*) FROM pairing_miss WHERE sender = $1`
	insertMiss      = `INSERT INTO pairing_miss (sender, at) VALUES ($1, $2)`
	deleteOldMisses = `DELETE FROM pairing_miss WHERE at <= $1`

	selectAgentsEver = fromAgents + ` WHERE workspace_id = $1 ORDER BY created_at`

	selectAgents = fromAgents + ` WHERE workspace_id = $1 AND removed_at IS NULL ORDER BY name_key`
	// The row stays for the history's sake, under a key that frees its name.
	removeAgent        = `UPDATE agent SET removed_at = $2, name_key = 'removed:' || id, owner_id = NULL WHERE id = $1`
	selectRemovedAgent = `SELECT id FROM agent WHERE id = $1 AND removed_at IS NOT NULL`
	markHolder         = `UPDATE person SET had_token = TRUE WHERE id = $1 AND NOT had_token`

	selectHolder = `SELECT t.holder_id, COALESCE(a.name, p.name, '') FROM token t
		LEFT JOIN agent a ON a.id = t.holder_id
		LEFT JOIN person p ON p.id = t.holder_id WHERE t.workspace_id = $1 AND t.id = $2`
)
