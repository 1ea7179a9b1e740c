package mediation

const (
	deliveryFields = `id, workspace_id, subject_id, room_id, agent_id, thread, reply_to,
		wanted, fresh, tried, sends, doubted, pressable, rejected, files_sent,
		failures, last_error, due_at, repair_at, lease_token, unthreaded`
	fromDeliveries = `SELECT ` + deliveryFields + ` FROM delivery`

	selectDelivery     = fromDeliveries + ` WHERE id = $1`
	selectDeliveryTo   = fromDeliveries + ` WHERE subject_id = $1 AND room_id = $2`
	selectDeliveriesOf = `SELECT room_id, due_at IS NOT NULL, rejected, failures, last_error,
		EXISTS (SELECT 1 FROM card_copy c WHERE c.delivery_id = delivery.id),
		COALESCE((SELECT cause FROM unreachable_room u WHERE u.room_id = delivery.room_id), '')
		FROM delivery WHERE subject_id = $1 ORDER BY room_id`
	dueIn  = `(SELECT id FROM delivery WHERE room_id = $1 AND due_at <= $2`
	inTurn = ` ORDER BY agent_id, due_at, id LIMIT 1)`
	// Each of two kinds is tried from the agent whose turn it is, and then from the first.
	selectNextDue = fromDeliveries + ` WHERE id = COALESCE(` +
		dueIn + ` AND fresh = $3 AND agent_id >= $4` + inTurn + `, ` + dueIn + ` AND fresh = $3` + inTurn + `, ` +
		dueIn + ` AND fresh = $5 AND agent_id >= $6` + inTurn + `, ` + dueIn + ` AND fresh = $5` + inTurn + `)`
	// Asking for any that is due spares a long backlog a search for its earliest.
	selectWhenDue = `SELECT COALESCE(
		(SELECT due_at FROM delivery WHERE room_id = $1 AND due_at <= $2 LIMIT 1),
		(SELECT MIN(due_at) FROM delivery WHERE room_id = $1 AND due_at IS NOT NULL))
		WHERE NOT EXISTS (SELECT 1 FROM unreachable_room WHERE room_id = $1)`
	selectRoomsWithWork = `SELECT DISTINCT room_id FROM delivery WHERE due_at IS NOT NULL`
	// Given the bare column, SQLite walks every delivery ever made to get them in order.
	countUnsent = `SELECT COUNT(DISTINCT subject_id || '') FROM delivery
		WHERE due_at IS NOT NULL AND fresh AND agent_id = $1 AND subject_id LIKE $2
		AND room_id NOT IN (SELECT room_id FROM unreachable_room)`

	insertDelivery = `INSERT INTO delivery (id, workspace_id, subject_id, room_id, agent_id, thread, reply_to, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (subject_id, room_id) DO NOTHING`
	updateDelivery = `UPDATE delivery SET wanted = $2, fresh = $3, tried = $4, pressable = $5, rejected = $6,
		files_sent = $7, failures = $8, last_error = $9, due_at = $10, repair_at = $11, lease_token = $12,
		sends = $13, doubted = $14, unthreaded = $15 WHERE id = $1`

	// A delivery that is leased or already waiting keeps its time; any other is due at $2.
	touch = `UPDATE delivery SET wanted = wanted + 1, rejected = FALSE,
		due_at = CASE WHEN lease_token <> '' OR due_at < $2 THEN due_at ELSE $2 END`
	touchSubject  = touch + ` WHERE subject_id = $1 RETURNING room_id`
	resendSubject = touch + `, fresh = TRUE WHERE subject_id = $1 RETURNING room_id`
	resendIn      = touch + `, fresh = TRUE WHERE subject_id = $1 AND room_id = $3`
	touchRoom     = touch + ` WHERE room_id = $1 AND (pressable OR (lease_token <> '' AND agent_id <> ''))
		RETURNING room_id`
	touchAgain = touch + `, fresh = fresh OR NOT EXISTS (SELECT 1 FROM card_copy c WHERE c.delivery_id = delivery.id)
		WHERE subject_id = $1 AND room_id = $3`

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
	copiesInThread     = ` FROM card_copy WHERE room_id = $1 AND thread = $3 AND thread <> ''`
	selectThreadCopies = `SELECT message_id FROM card_copy WHERE room_id = $1 AND thread = $2 AND thread <> ''`
	touchThread        = touch + ` WHERE pressable AND id IN (SELECT delivery_id` + copiesInThread + `)`
	selectNewestCopy   = `SELECT message_id, created_at FROM card_copy WHERE delivery_id = $1 AND thread = $2
		ORDER BY created_at DESC LIMIT 1`
	bringForward = `UPDATE delivery SET due_at = $3
		WHERE subject_id = $1 AND room_id = $2 AND due_at > $3 AND lease_token = ''`

	// A chat that has moved has left its messages behind.
	deleteCopiesIn  = `DELETE FROM card_copy WHERE room_id = $1`
	deleteCursorsIn = `DELETE FROM read_cursor WHERE room_id = $1`
	deleteThreadsIn = `DELETE FROM card_thread WHERE room_id = $1`
	restartSendsIn  = `UPDATE delivery SET files_sent = 0, reply_to = '' WHERE room_id = $1`
	resendRoom      = touch + `, fresh = TRUE WHERE room_id = $1 AND pressable RETURNING room_id`

	selectCursors = `SELECT thread, message_id, at FROM read_cursor WHERE room_id = $1 AND at >= $2
		ORDER BY thread <> $3, at DESC, thread DESC LIMIT $4`
	upsertCursor = `INSERT INTO read_cursor (room_id, thread, workspace_id, message_id, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (room_id, thread) DO UPDATE SET message_id = excluded.message_id, at = excluded.at`

	insertCursor = `INSERT INTO read_cursor (room_id, thread, workspace_id, message_id, at) VALUES ($1, $2, $3, '', $4)
		ON CONFLICT (room_id, thread) DO NOTHING`
	deleteCursor = `DELETE FROM read_cursor WHERE room_id = $1 AND thread = $2`

	selectUnreachable = `SELECT cause FROM unreachable_room WHERE room_id = $1`
	insertUnreachable = `INSERT INTO unreachable_room (room_id, workspace_id, cause) VALUES ($1, $2, $3)
		ON CONFLICT (room_id) DO NOTHING`
	deleteUnreachable = `DELETE FROM unreachable_room WHERE room_id = $1`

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
	deleteDeliveriesOf = `DELETE FROM delivery WHERE subject_id = $1`
	deleteThreadsOf    = `DELETE FROM card_thread WHERE subject_id = $1`
	deleteRemark       = `DELETE FROM remark WHERE id = $1`
	deleteOldInbound   = `DELETE FROM inbound WHERE (platform, key) IN (
		SELECT platform, key FROM inbound WHERE at < $1 AND NOT parked LIMIT $2)`
	deleteCursorsOf = `DELETE FROM read_cursor WHERE (room_id, thread) IN (
		SELECT room_id, thread FROM card_thread WHERE subject_id = $1 AND thread <> '')`
)
