// Package card is the platform-neutral view of something to show a person, and
// the text safety that every view shares.
//
// A card keeps the gateway's own words apart from everybody else's. Text that
// came from outside enters only through the constructors here, which
// make what is invisible visible; a renderer must then keep that text inert.
package card

// Card is one message. A renderer shows its parts in the order of the fields.
type Card struct {
	// Heading is in the gateway's own words, such as "Approval needed".
	Heading string
	// TitleAsks says that the title is an Action that waits for a yes. A chat
	// puts that as a question, and keeps only the icon that starts the Heading.
	TitleAsks bool
	// Body is what is being decided. It is the same in every revision of a card.
	Body []Block
	// Status is the part that changes: the deadline, the decision, its reason.
	Status []Block
	// Pages, if set, are all the long texts of which Status shows one at a time,
	// such as questions. Fit keeps space for each. A renderer ignores them.
	Pages [][]Block
	// Notify are the people to mention, in a chat that others read too. Nobody else may be notified by name.
	Notify []Mention
	// Ref is an id to show last, and to report when a message replies to the card.
	Ref string
	// Links are http or https addresses to offer as buttons. Body shows them too,
	// so a renderer may leave out one that its platform would refuse.
	Links []Link
	// Buttons are rows of three or fewer, or of four where five such rows would not hold them.
	Buttons [][]Button
	// Input asks for a typed reply. A card with an Input has no buttons.
	Input *Input
}

// Mention is a person on the platform that shows the card.
type Mention struct {
	// User is the platform's id, and Name is text from outside.
	User string
	Name string
}

// Kind says what a Block holds.
type Kind int

// Text is from outside, and Label is the gateway's own unless LiteralLabel is set.
const (
	KindLine   Kind = iota // a sentence made of Spans
	KindTitle              // one line that stands out, of Text or else of Spans
	KindFact               // a Label and a one-line Text
	KindProse              // lines of free text
	KindCode               // lines in which spacing matters
	KindDiff               // lines that start with '+', '-' or ' '
	KindStyled             // lines made of Spans, all from outside, that read as prose
)

// Block is one paragraph of a card.
type Block struct {
	Kind  Kind
	Label string
	Text  string
	Spans []Span
	// LiteralLabel marks a Label from outside, such as the name of a tool's argument.
	LiteralLabel bool
	// Beside lets a chat put a one-line block on the line of the block before it.
	Beside bool
	// Folds lets a chat show a long text folded, as it may any diff. It is for a file's contents, never a command.
	Folds bool
}

// Span is a piece of a sentence. The gateway stores some, as JSON.
type Span struct {
	Text string `json:"text"`
	// Literal marks text from outside, such as a name.
	Literal bool `json:"literal,omitempty"`
	// Unix, if set, is the time that Text gives, for a platform that can show it in each reader's zone.
	Unix int64 `json:"unix,omitempty"`
	// Style is for a block of KindStyled, and for a chat's own layout.
	Style Style `json:"-"`
}

// Button is something to tap. Data is at most 64 bytes of ASCII.
type Button struct {
	Label string
	Data  string
	Tone  Tone
	// The rest is for a page, which has more kinds of control than a chat has.
	Role Role
	// Key, if set, tells the button from the card's others, and stays the same while Data changes.
	Key string
	// Question, with RoleOwnAnswer, is the place of the question to answer.
	Question string
}

// Role says what a button means.
type Role int

// The roles of a button.
const (
	RoleAction    Role = iota
	RoleChoice         // picks the one answer
	RoleUnticked       // is one of several answers, and not ticked now
	RoleTicked         // is one of several answers, and ticked now
	RoleOwnAnswer      // asks for a typed answer
	RoleGrant          // approves, and allows the like for a while
	RoleView           // shows something, and changes nothing
)

// Tone is a hint for platforms that colour their buttons.
type Tone int

// The tones of a button.
const (
	Neutral Tone = iota
	Positive
	Negative
)

// Link is a button that opens an address. Label is the address's host.
type Link struct {
	Label string
	URL   string
}

// Input describes the text that a card asks for.
type Input struct {
	Placeholder string
}

// Title returns the block that names a card's subject.
func Title(text string) Block { return Block{Kind: KindTitle, Text: RevealLine(text)} }

// Action returns a title that the gateway words, such as "Run" and a command. It starts with Words.
func Action(spans ...Span) Block { return Block{Kind: KindTitle, Spans: spans} }

// Row returns one-line blocks that a chat shows side by side. Facts with no text are left out.
func Row(blocks ...Block) (row []Block) {
	for _, b := range blocks {
		if b.Content() != "" {
			b.Beside = len(row) > 0
			row = append(row, b)
		}
	}
	return row
}

// Fact returns a labelled value on one line.
func Fact(label, text string) Block {
	return Block{Kind: KindFact, Label: label, Text: RevealLine(text)}
}

// Prose returns free text. The label may be empty.
func Prose(label, text string) Block {
	return Block{Kind: KindProse, Label: label, Text: Reveal(text)}
}

// Code returns text to show in a fixed-width font.
func Code(label, text string) Block {
	return Block{Kind: KindCode, Label: label, Text: Reveal(text)}
}

// Contents returns the text of a file.
func Contents(label, text string) Block {
	return Block{Kind: KindCode, Label: label, Text: Reveal(text), Folds: true}
}

// Line returns a sentence.
func Line(spans ...Span) Block { return Block{Kind: KindLine, Spans: spans} }

// Sentence returns a line that is all in the gateway's own words.
func Sentence(text string) Block { return Line(Words(text)) }

// Quote returns text from outside between some of the gateway's own words.
func Quote(before, text, after string) []Span {
	return []Span{Words(before), Literal(text), Words(after)}
}

// Words returns a span in the gateway's own words.
func Words(text string) Span { return Span{Text: text} }

// Literal returns a span of text from outside.
func Literal(text string) Span { return Span{Text: RevealLine(text), Literal: true} }
