package mediation

// Urgency says how soon a delivery goes, among those that its room is owed.
// The values are stored, and the queries name them.
type Urgency int

// The urgencies, highest first.
const (
	// Tapped is for the card that a person has just pressed, and is looking at.
	Tapped Urgency = iota
	// Urgent is for a card that waits for a person, and for one that a person waits for.
	Urgent
	// Normal is for most edits, and for whatever is neither urgent nor news.
	Normal
	// Background is for progress and finished work. A backlog of such new cards is sent as one digest.
	Background
)
