package mediation

const (
	deliveryFields = `id, workspace_id, subject_id, room_id, agent_id, thread, reply_to,
		wanted, fresh, tried, sends, doubted, pressable, rejected, files_sent,
		failures, last_error, due_at, repair_at, lease_token, unthreaded,
		urgency, reaction, files_refused, files_at, incomplete, reposted`
	fromDeliveries = `SELECT ` + deliveryFields + ` FROM delivery`

	selectDelivery   = fromDeliveries + ` WHERE id = $1`
	selectDeliveryTo = fromDeliveries + ` WHERE subject_id = $1 AND room_id = $2`
	selectIncomplete = `SELECT incomplete OR files_refused FROM delivery WHERE subject_id = $1 AND room_id = $2`
	// A card that a digest stands for has come as far as that has.
	selectDeliveriesOf = `SELECT d.room_id, d.due_at IS NOT NULL, d.fresh, d.rejected, d.last_error,
		EXISTS (SELECT 1 FROM card_copy c WHERE c.delivery_id = d.id),
		COALESCE((SELECT cause FROM unreachable_room u WHERE u.room_id = d.room_id), ''), d.incomplete
		FROM delivery own JOIN delivery d
		ON d.subject_id = COALESCE(NULLIF(own.digest_id, ''), own.subject_id) AND d.room_id = own.room_id
		WHERE own.subject_id = $1 ORDER BY own.room_id`

	dueAs  = `(SELECT id FROM delivery WHERE room_id = $1 AND due_at <= $2 AND urgency = `
	inTurn = ` ORDER BY agent_id, due_at, id LIMIT 1)`
	// The next of each urgency is looked for from the agent whose turn it is, and then from the first.
	selectHeads = fromDeliveries + ` WHERE id IN (
		COALESCE(` + dueAs + `0 AND agent_id >= $3` + inTurn + `, ` + dueAs + `0` + inTurn + `),
		COALESCE(` + dueAs + `1 AND agent_id >= $4` + inTurn + `, ` + dueAs + `1` + inTurn + `),
		COALESCE(` + dueAs + `2 AND agent_id >= $5` + inTurn + `, ` + dueAs + `2` + inTurn + `),
		COALESCE(` + dueAs + `3 AND agent_id >= $6` + inTurn + `, ` + dueAs + `3` + inTurn + `)) ORDER BY urgency`
	// Asking for any that is due spares a long backlog a search for its earliest.
	selectWhenDue = `SELECT COALESCE(
		(SELECT retry_at FROM unreachable_room WHERE room_id = $1 AND retry_at > $2),
		(SELECT due_at FROM delivery WHERE room_id = $1 AND due_at <= $2 ORDER BY urgency, agent_id, due_at LIMIT 1),
		(SELECT MIN(due_at) FROM delivery WHERE room_id = $1 AND due_at IS NOT NULL))`
	// The delivery $2 is uploading, at its revision $4. What has failed, or is due only to offer its files
	// again, does not count, or two slow uploads would end each other.
	selectHeldUp = `SELECT id FROM delivery WHERE room_id = $1 AND due_at <= $3 AND urgency <= 1 AND id <> $2
		AND failures = 0 AND (fresh OR files_at IS NULL OR files_at > $3)
		UNION ALL SELECT id FROM delivery WHERE id = $2 AND wanted > $4 AND NOT fresh LIMIT 1`
	selectRoomsWithWork = `SELECT DISTINCT room_id FROM delivery WHERE due_at IS NOT NULL`
	// Given the bare column, SQLite walks every delivery ever made to get them in order.
	// A card that a digest stands for is unsent for as long as that is.
	countUnsent = `SELECT COUNT(DISTINCT subject_id || '') FROM (
			SELECT subject_id, room_id, agent_id FROM delivery WHERE due_at IS NOT NULL AND fresh
			UNION ALL SELECT d.subject_id, d.room_id, d.agent_id FROM delivery whole CROSS JOIN delivery d
			WHERE whole.due_at IS NOT NULL AND whole.fresh AND whole.agent_id = ''
			AND d.digest_id = whole.subject_id AND d.digest_id <> ''
		) unsent WHERE agent_id = $1 AND subject_id LIKE $2 AND room_id NOT IN (SELECT room_id FROM unreachable_room)`

	insertDelivery = `INSERT INTO delivery
		(id, workspace_id, subject_id, room_id, agent_id, thread, reply_to, due_at, urgency)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (subject_id, room_id) DO NOTHING`
	updateDelivery = `UPDATE delivery SET wanted = $2, fresh = $3, tried = $4, pressable = $5, rejected = $6,
		files_sent = $7, failures = $8, last_error = $9, due_at = $10, repair_at = $11, lease_token = $12,
		sends = $13, doubted = $14, unthreaded = $15, reaction = $16, files_refused = $17, files_at = $18,
		incomplete = $19 WHERE id = $1`

	// A delivery that is leased or already waiting keeps its time; any other is due at $2.
	revise = `UPDATE delivery SET wanted = wanted + 1, rejected = FALSE,
		due_at = CASE WHEN lease_token <> '' OR due_at < $2 THEN due_at ELSE $2 END`
	// Its urgency becomes $3, unless it already waits with a higher one.
	raise = revise + `, urgency = CASE WHEN due_at IS NOT NULL AND urgency < $3 THEN urgency ELSE $3 END`
	// What has only a reaction so far may now need its card.
	touch  = raise + `, fresh = fresh OR (reaction <> 0 AND sends = 0)`
	renew  = raise + `, fresh = TRUE, files_refused = FALSE`
	resend = renew + `, reposted = FALSE`

	touchSubject   = touch + ` WHERE subject_id = $1 RETURNING room_id`
	touchSubjectAs = revise + `, urgency = CASE WHEN due_at IS NOT NULL AND urgency = 0 THEN urgency ELSE $3 END
		WHERE subject_id = $1 RETURNING room_id`
	resendSubject = resend + ` WHERE subject_id = $1 RETURNING room_id`
	resendIn      = resend + ` WHERE subject_id = $1 AND room_id = $4`
	repostIn      = renew + `, reposted = reposted OR NOT fresh WHERE subject_id = $1 AND room_id = $4`
	touchRoom     = touch + ` WHERE room_id = $1 AND (pressable OR (lease_token <> '' AND agent_id <> ''))
		RETURNING room_id`
	touchAgain = raise + `, digest_id = '',
		fresh = fresh OR NOT EXISTS (SELECT 1 FROM card_copy c WHERE c.delivery_id = delivery.id)
		WHERE subject_id = $1 AND room_id = $4`
	markTapped = `UPDATE delivery SET urgency = 0 WHERE subject_id = $1 AND room_id = $2 AND due_at IS NOT NULL`

	// Repeating the index's condition lets the database use it.
	oldestNews = `(SELECT id FROM delivery WHERE room_id = $1 AND due_at <= $2
		AND urgency = 3 AND fresh AND sends = 0 AND lease_token = '' ORDER BY due_at, id LIMIT $3)`
	countNews    = `SELECT COUNT(*) FROM ` + oldestNews + ` AS news`
	collapseNews = `UPDATE delivery SET digest_id = $4, fresh = FALSE, due_at = NULL, failures = 0, last_error = ''
		WHERE id IN ` + oldestNews
	digested          = `SELECT subject_id FROM delivery WHERE digest_id = $1 AND digest_id <> ''`
	selectDigested    = digested + ` ORDER BY id`
	selectAnyDigested = digested + ` LIMIT 1`

	// No row updated means that the lease has changed hands.
	renewLease   = `UPDATE delivery SET due_at = $3 WHERE id = $1 AND lease_token = $2`
	freeLeases   = `UPDATE delivery SET lease_token = '', due_at = $1 WHERE due_at IS NOT NULL AND lease_token <> ''`
	freeLeasesIn = `UPDATE delivery SET lease_token = '', due_at = $2
		WHERE room_id = $1 AND due_at IS NOT NULL AND lease_token <> ''`
	endBackoffs = `UPDATE delivery SET due_at = $2
		WHERE room_id = $1 AND due_at > $2 AND failures > 0 AND lease_token = ''`

	selectStaleCopy = `SELECT message_id FROM card_copy WHERE delivery_id = $1 AND shown < $2
		ORDER BY created_at DESC LIMIT 1`
	selectSubjectOfCopy = `SELECT d.subject_id FROM card_copy c JOIN delivery d ON d.id = c.delivery_id
		WHERE c.room_id = $1 AND c.message_id = $2`
	selectDeliveryOfCopy = fromDeliveries + ` WHERE id = (
		SELECT delivery_id FROM card_copy WHERE room_id = $1 AND message_id = $2)`
	selectCopies = `SELECT message_id FROM card_copy WHERE delivery_id = $1`
	// An edit that is under way may not show yet, so it does not count.
	selectCopyIsBehind = `SELECT c.shown < d.wanted FROM card_copy c JOIN delivery d ON d.id = c.delivery_id
		WHERE c.room_id = $1 AND c.message_id = $2`
	countCopies = `SELECT COUNT(*) FROM card_copy WHERE delivery_id = $1`
	upsertCopy  = `INSERT INTO card_copy (room_id, message_id, workspace_id, delivery_id, shown, created_at)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (room_id, message_id) DO UPDATE SET delivery_id = excluded.delivery_id, shown = excluded.shown`
	deleteCopy = `DELETE FROM card_copy WHERE room_id = $1 AND message_id = $2`

	selectThreadOf    = `SELECT thread FROM card_thread WHERE room_id = $1 AND subject_id = $2`
	selectThreadOwner = `SELECT subject_id FROM card_thread WHERE room_id = $1 AND thread = $2`
	insertThread      = `INSERT INTO card_thread (room_id, subject_id, workspace_id, thread) VALUES ($1, $2, $3, $4)
		ON CONFLICT (room_id, subject_id) DO NOTHING`
	endThread     = `UPDATE card_thread SET thread = '' WHERE room_id = $1 AND thread = $2`
	forgetThread  = `DELETE FROM card_thread WHERE room_id = $1 AND thread = $2`
	setCopyThread = `UPDATE card_copy SET thread = $3 WHERE room_id = $1 AND message_id = $2`
	// Repeating the index's condition lets SQLite use it.
	copiesInThread     = ` FROM card_copy WHERE room_id = $1 AND thread = $4 AND thread <> ''`
	selectThreadCopies = `SELECT message_id FROM card_copy WHERE room_id = $1 AND thread = $2 AND thread <> ''`
	touchThread        = touch + ` WHERE pressable AND id IN (SELECT delivery_id` + copiesInThread + `)`
	selectNewestCopy   = `SELECT message_id, created_at FROM card_copy WHERE delivery_id = $1 AND thread = $2
		ORDER BY created_at DESC LIMIT 1`
	bringForward = `UPDATE delivery SET due_at = CASE WHEN due_at < $3 THEN due_at ELSE $3 END,
		urgency = CASE WHEN urgency < $4 THEN urgency ELSE $4 END
		WHERE subject_id = $1 AND room_id = $2 AND due_at IS NOT NULL AND lease_token = ''`

	// A chat that has moved has left its messages behind.
	deleteCopiesIn  = `DELETE FROM card_copy WHERE room_id = $1`
	deleteCursorsIn = `DELETE FROM read_cursor WHERE room_id = $1`
	deleteThreadsIn = `DELETE FROM card_thread WHERE room_id = $1`
	restartSendsIn  = `UPDATE delivery SET files_sent = 0, reply_to = '', reaction = 0 WHERE room_id = $1`
	resendRoom      = resend + ` WHERE room_id = $1 AND pressable RETURNING room_id`

	selectCursors = `SELECT thread, message_id, at FROM read_cursor WHERE room_id = $1 AND at >= $2
		ORDER BY thread <> $3, at DESC, thread DESC LIMIT $4`
	upsertCursor = `INSERT INTO read_cursor (room_id, thread, workspace_id, message_id, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (room_id, thread) DO UPDATE SET message_id = excluded.message_id, at = excluded.at`

	insertCursor = `INSERT INTO read_cursor (room_id, thread, workspace_id, message_id, at) VALUES ($1, $2, $3, '', $4)
		ON CONFLICT (room_id, thread) DO NOTHING`
	deleteCursor = `DELETE FROM read_cursor WHERE room_id = $1 AND thread = $2`

	selectUnreachable      = `SELECT cause FROM unreachable_room WHERE room_id = $1`
	selectUnreachableSince = `SELECT since FROM unreachable_room WHERE room_id = $1`
	upsertUnreachable      = `INSERT INTO unreachable_room (room_id, workspace_id, cause, since, retry_at)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (room_id) DO UPDATE SET retry_at = excluded.retry_at`
	deleteUnreachable = `DELETE FROM unreachable_room WHERE room_id = $1`

	selectHomeViewers = `SELECT user_id FROM home_viewer WHERE platform = $1`
	insertHomeViewer  = `INSERT INTO home_viewer (platform, user_id) VALUES ($1, $2)
		ON CONFLICT (platform, user_id) DO NOTHING`
	deleteHomeViewer = `DELETE FROM home_viewer WHERE platform = $1 AND user_id = $2`
	// The person's own chat comes first, as they may not be in a project's channel.
	selectCopyFor = `SELECT r.chat, c.thread, c.message_id FROM delivery d
		JOIN card_copy c ON c.delivery_id = d.id JOIN room r ON r.id = d.room_id
		WHERE d.subject_id = $1 AND r.platform = $2 AND r.closed_at IS NULL AND (r.person_id = $3 OR r.name <> '')
		ORDER BY r.name <> '', c.created_at DESC, c.message_id LIMIT 1`

	selectStatus = `SELECT status FROM platform_status WHERE platform = $1`
	saveStatus   = `INSERT INTO platform_status (platform, status) VALUES ($1, $2)
		ON CONFLICT (platform) DO UPDATE SET status = excluded.status`

	insertRemark = `INSERT INTO remark (id, workspace_id, body, created_at) VALUES ($1, $2, $3, $4)`
	selectRemark = `SELECT body FROM remark WHERE id = $1`

	insertInbound = `INSERT INTO inbound (platform, key, parked, at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (platform, key) DO NOTHING`

	countOwed = `SELECT COUNT(*) FROM delivery WHERE room_id = $1 AND due_at IS NOT NULL`

	selectOpenRooms = `SELECT id FROM room WHERE closed_at IS NULL`
	skipHistoryIn   = `UPDATE read_cursor SET message_id = '', at = $2 WHERE room_id = $1`
	// A card that was owed in a backup has most likely been sent, so it is looked for first.
	doubtSendsIn = `UPDATE delivery SET tried = TRUE, doubted = wanted WHERE room_id = $1 AND fresh AND doubted = 0`

	selectOwed         = `SELECT id FROM delivery WHERE subject_id = $1 AND due_at IS NOT NULL LIMIT 1`
	selectOldRemarks   = `SELECT id FROM remark WHERE id < $1 AND created_at < $2 ORDER BY id DESC LIMIT $3`
	deleteCopiesOf     = `DELETE FROM card_copy WHERE delivery_id IN (SELECT id FROM delivery WHERE subject_id = $1)`
	deleteDeliveriesOf = `DELETE FROM delivery WHERE subject_id = $1 RETURNING digest_id`
	deleteThreadsOf    = `DELETE FROM card_thread WHERE subject_id = $1`
	deleteRemark       = `DELETE FROM remark WHERE id = $1`
	deleteOldInbound   = `DELETE FROM inbound WHERE (platform, key) IN (
		SELECT platform, key FROM inbound WHERE at < $1 AND NOT parked LIMIT $2)`
	deleteCursorsOf = `DELETE FROM read_cursor WHERE (room_id, thread) IN (
		SELECT room_id, thread FROM card_thread WHERE subject_id = $1 AND thread <> '')`
)

// What people have said.
const (
	saidFields = `platform, chat, message_id, workspace_id, sender, position, act, outcome, subject_id, body, digest,
		created_at, edited_at, due_at`
	fromSaid = `SELECT ` + saidFields + ` FROM said WHERE platform = $1`

	selectSaid       = fromSaid + ` AND chat = $2 AND message_id = $3`
	selectAct        = fromSaid + ` AND chat = $2 AND act = $3`
	selectLatestSaid = fromSaid + ` AND chat = $2 AND sender = $3 ORDER BY position DESC LIMIT $4`
	selectGathering  = fromSaid + ` AND due_at IS NOT NULL`
	selectNextAct    = `SELECT MIN(due_at) FROM said WHERE platform = $1 AND due_at IS NOT NULL`
	selectLastPlace  = `SELECT position FROM said WHERE platform = $1 AND chat = $2 AND sender = $3
		ORDER BY position DESC LIMIT 1`

	saveSaid = `INSERT INTO said (` + saidFields + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (platform, chat, message_id) DO UPDATE SET act = excluded.act, outcome = excluded.outcome,
		subject_id = excluded.subject_id, body = excluded.body, digest = excluded.digest,
		edited_at = excluded.edited_at, due_at = excluded.due_at`
	renameSaid       = `UPDATE said SET subject_id = $2 WHERE subject_id = $1`
	renameDeliveries = `UPDATE delivery SET subject_id = $2 WHERE subject_id = $1`

	deleteSaidOf    = `DELETE FROM said WHERE subject_id = $1`
	deleteGathering = `DELETE FROM said WHERE due_at IS NOT NULL`
	deleteOldSaid   = `DELETE FROM said WHERE (platform, chat, message_id) IN (
		SELECT platform, chat, message_id FROM said WHERE subject_id = '' AND created_at < $1 AND due_at IS NULL
		LIMIT $2)`
)
