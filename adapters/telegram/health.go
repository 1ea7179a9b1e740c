package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

var (
	errSecondPoller = errors.New("another program is polling with this bot's token: " +
		"stop it, or make a separate bot for this gateway")
	errBadToken = errors.New("the bot token was refused: " +
		"get the current one from @BotFather and run `gateway platform add telegram`")
)

// webhookIsSet names only the host, since a webhook's path is often its secret.
func webhookIsSet(address string) error {
	var where string
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
		where = " to " + u.Hostname()
	}
	return fmt.Errorf("a webhook sends this bot's updates%s: make a separate bot for this gateway, "+
		"or call the Bot API's deleteWebhook if nothing uses it any more", where)
}

// explain says in plain words why the bot cannot receive, and what to do.
func (b *Bot) explain(err error) error {
	refusal, refused := errors.AsType[*apiError](err)
	switch {
	case refused && refusal.status == http.StatusUnauthorized:
		return errBadToken
	case refused && refusal.status == http.StatusConflict:
		return errSecondPoller
	case refused && adapterkit.IsBusy(refusal.status):
		err = fmt.Errorf("the Bot API is unavailable, which usually passes by itself (%w)", refusal)
	case refused:
		err = fmt.Errorf("unexpected answer from %s: check the token and the API URL (%w)", b.host, refusal)
	default:
		silent := b.host + " has gone silent: check for a proxy or firewall that drops long requests"
		err = adapterkit.Explain(err, b.host, silent)
	}
	return b.scrub(err)
}

// diagnose is explain for a failed poll, where a conflict may be a webhook's.
func (b *Bot) diagnose(ctx context.Context, err error) error {
	if !refusedWith(err, http.StatusConflict, "webhook") {
		return b.explain(err)
	}
	address, _ := b.webhook(ctx) // the cause stands without the host
	return b.scrub(webhookIsSet(address))
}

// pollConflict decides when a second poller has gone. Telegram fails only the older of
// two waiting polls, so some of ours succeed while the rival is pausing. It counts
// as gone once we have polled undisturbed for longer than it is likely to pause.
type pollConflict struct {
	calm     time.Duration // zero until there has been a rival
	active   bool
	resumed  time.Time // since when polls have been undisturbed
	lastSeen time.Time
}

// seen records a conflict.
func (r *pollConflict) seen(now time.Time, baseCalm time.Duration) {
	switch {
	case r.active:
	case now.Sub(r.lastSeen) < 10*r.calm:
		// It had not gone after all: it pauses for longer than we allowed.
		r.calm = min(4*r.calm, 16*baseCalm)
	default:
		r.calm = baseCalm
	}
	r.active, r.resumed, r.lastSeen = true, time.Time{}, now
}

// remaining is called between successful polls. It returns how much longer they
// must stay undisturbed, or zero if there is no rival.
func (r *pollConflict) remaining(now time.Time) time.Duration {
	if !r.active {
		return 0
	}
	if r.resumed.IsZero() {
		r.resumed = now
	}
	left := max(r.calm-now.Sub(r.resumed), 0)
	r.active = left > 0
	return left
}
