// Package adapterkit holds what every chat adapter needs and no platform owns:
// errors without credentials, calls that know whether they may have left, text
// measured as platforms measure it, and events handed over in order.
package adapterkit

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
)

const (
	mask = "[token]"
	// A part of a token that is shorter would match ordinary words.
	minSecret = 8
	// Libraries quote whole bodies.
	maxErrorRunes = 400
)

// Scrubber takes credentials out of an error, and is the last step for every one that is
// returned or logged. The result keeps nothing of err but its masked text and whether a
// context ended, so class the error first. also lists secrets that only this call had.
type Scrubber func(err error, also ...string) error

// NewScrubber returns a Scrubber for these tokens. Empty ones are ignored.
func NewScrubber(tokens ...string) Scrubber {
	return func(err error, also ...string) error {
		if err == nil {
			return nil
		}
		clean := &scrubbedError{text: masker(slices.Concat(tokens, also)).Replace(err.Error())}
		if runes := []rune(clean.text); len(runes) > maxErrorRunes {
			clean.text = string(runes[:maxErrorRunes]) + "…"
		}
		for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
			if errors.Is(err, ended) {
				clean.ended = ended
			}
		}
		return clean
	}
}

func masker(tokens []string) *strings.Replacer {
	var pairs []string
	for _, token := range tokens {
		if token == "" {
			continue
		}
		pairs = append(pairs, token, mask, url.QueryEscape(token), mask)
		// Escaping changes only a colon, so what follows one covers the other forms.
		if _, secret, _ := strings.Cut(token, ":"); len(secret) >= minSecret {
			pairs = append(pairs, secret, mask)
		}
	}
	return strings.NewReplacer(pairs...)
}

type scrubbedError struct {
	text  string
	ended error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.ended }
