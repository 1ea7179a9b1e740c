// Package markdown turns an agent's Markdown into the blocks of a card.
package markdown

import "github.com/gateway/gateway/mediation/card"

// Blocks returns the text as blocks that show all of it.
func Blocks(text string) []card.Block { return []card.Block{card.Prose("", text)} }
