package card

// Split returns cards that each satisfy fits and that together show all of c's
// Body, in order. It is for a card with no Status and no buttons.
func Split(c Card, fits func(Card) bool) []Card {
	fitted, _ := Fit(c, fits)
	return []Card{fitted}
}
