package card

import "slices"

// WithoutFile is for a card whose Body was cut by Fit, and whose full text could not be sent.
// It rewords the last line of the Body, which points to that file.
func WithoutFile(fitted Card) Card {
	fitted.Body = slices.Clone(fitted.Body)
	fitted.Body[len(fitted.Body)-1] = Sentence("The rest is not shown here.")
	return fitted
}
