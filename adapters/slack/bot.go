// Package slack connects the gateway to Slack by Socket Mode.
//
// An envelope is acknowledged only after the Receiver has taken it. Text from
// outside is always set as code in rich text, which has no markup to break out
// of. Neither token appears in any error or log.
//
// The Web API is called through slack-go. The socket is read here, because the
// library's client hides a silent link, leaves a gap when Slack replaces the
// socket, and does not acknowledge an envelope that it cannot parse.
//
// This package is not stable API, and may change in any release.
package slack

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	title         = "Slack"
	defaultAPIURL = "https://slack.com/api"
)

// Config holds an app's settings.
type Config struct {
	// BotToken starts with xoxb-, and AppToken with xapp-.
	BotToken string
	AppToken string
	// APIURL, if set, stands in for https://slack.com/api.
	APIURL string
	// Command is the name of the app's slash command, if that is not /gateway.
	Command string
	// Logger may be nil.
	Logger *slog.Logger
}

// Bot is the Slack adapter.
type Bot struct {
	api       *slack.Client
	http      *http.Client
	transport *adapterkit.Transport
	base      *url.URL
	token     string
	command   string
	// misconfigured is what is wrong with the look of the tokens, if anything.
	misconfigured error
	scrub         adapterkit.Scrubber
	log           *slog.Logger
	timing        timing
	// workspace is the address that links to messages start with.
	workspace atomic.Pointer[string]
	// recheckToken says that the bot token may have gone bad, of which the socket shows no sign.
	recheckToken chan struct{}
}

var (
	_ mediation.Finder   = (*Bot)(nil)
	_ mediation.Threader = (*Bot)(nil)
)

type timing struct {
	// reply bounds a call, a greeting and a pong.
	reply time.Duration
	ping  time.Duration
	// ack is how long a press that cannot be stored is tried, of the 3 s that Slack waits.
	ack                 time.Duration
	reconnect, recommit backoff.Curve
}

// New checks the API URL and the command. It makes no call, and leaves the tokens to Check and
// Run, so that a wrong one stops no other platform.
func New(cfg Config) (*Bot, error) {
	base, err := adapterkit.APIURL(title, cfg.APIURL, defaultAPIURL)
	if err != nil {
		return nil, err
	}
	command, err := commandName(cfg.Command)
	if err != nil {
		return nil, err
	}
	log := cfg.Logger
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	b := &Bot{
		command:       command,
		transport:     adapterkit.NewTransport(title),
		base:          base,
		token:         cfg.BotToken,
		misconfigured: checkTokens(cfg.BotToken, cfg.AppToken),
		scrub:         adapterkit.NewScrubber(cfg.BotToken, cfg.AppToken),
		log:           log,
		recheckToken:  make(chan struct{}, 1),
		timing: timing{
			reply: 10 * time.Second, ping: 10 * time.Second, ack: 2 * time.Second,
			reconnect: backoff.Curve{First: time.Second, Max: time.Minute},
			recommit:  backoff.Curve{First: 100 * time.Millisecond, Max: 30 * time.Second},
		},
	}
	b.http = adapterkit.NewClient(b.transport)
	b.api = slack.New(cfg.BotToken,
		slack.OptionAppLevelToken(cfg.AppToken),
		slack.OptionAPIURL(base.String()+"/"),
		slack.OptionHTTPClient(strictClient{b.http}),
	)
	return b, nil
}

func checkTokens(bot, app string) error {
	looksLike := func(token, prefix string) bool {
		return strings.HasPrefix(token, prefix) && adapterkit.IsPrintableASCII(token)
	}
	switch {
	case looksLike(bot, "xapp-") && looksLike(app, "xoxb-"):
		return errors.New("the two tokens are swapped: the bot token starts with xoxb-, and the app token with xapp-")
	case !looksLike(bot, "xoxb-"):
		return errors.New("the bot token should start with xoxb-: " +
			"copy all of it from the app's OAuth & Permissions page")
	case !looksLike(app, "xapp-"):
		return errors.New("the app token should start with xapp-: " +
			"make one under App-Level Tokens on the app's Basic Information page")
	}
	return nil
}

// Platform implements mediation.Adapter.
func (*Bot) Platform() mediation.Platform {
	// Slack allows a workspace "several hundred" posts a minute.
	overall := mediation.Pace{Every: time.Second / 5, Burst: 20}
	return mediation.Platform{
		Name: "slack", Title: title, Forms: true, FormLimits: formLimits, Whispers: true, Overall: overall,
		KeepsWhole: maxTyped - markupMargin, OneTimeline: true,
	}
}

// Pace implements mediation.Adapter.
func (*Bot) Pace(string) mediation.Pace { return mediation.Pace{Every: time.Second, Burst: 3} }

// Check reports whose tokens these are, or why the app could not work with them.
// It opens no socket, so it does not disturb a running gateway.
func (b *Bot) Check(ctx context.Context) (mediation.Account, error) {
	me, err := b.identify(ctx)
	if err == nil {
		_, err = b.socketURL(ctx)
	}
	if err != nil {
		return mediation.Account{}, b.scrub(err)
	}
	return me.account, nil
}

type identity struct {
	team, user string
	account    mediation.Account
}

// identify checks the bot token and its scopes.
func (b *Bot) identify(ctx context.Context) (identity, error) {
	if b.misconfigured != nil {
		return identity{}, b.misconfigured
	}
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	me, err := b.api.AuthTestContext(ctx)
	if err == nil && (me.UserID == "" || me.TeamID == "") {
		err = errors.New("auth.test names no bot")
	}
	if err != nil {
		return identity{}, b.explain(botToken, err)
	}
	// If a proxy has dropped the header, the call that needs a scope names it.
	if header := me.Header.Values("X-OAuth-Scopes"); len(header) > 0 {
		granted := strings.Split(strings.ReplaceAll(header[0], " ", ""), ",")
		missing := slices.DeleteFunc(scopes(), func(scope string) bool { return slices.Contains(granted, scope) })
		if len(missing) > 0 {
			return identity{}, botToken.lacks(strings.Join(missing, ", "))
		}
	}
	b.workspace.Store(&me.URL)
	return identity{me.TeamID, me.UserID, mediation.Account{Name: "@" + me.User}}, nil
}

// socketURL checks the app token. The address is good for one socket, and is a secret.
func (b *Bot) socketURL(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	_, address, err := b.api.StartSocketModeContext(ctx)
	if err == nil && address == "" {
		err = errors.New("apps.connections.open names no socket")
	}
	if err != nil {
		return "", b.explain(appToken, err)
	}
	return address, nil
}

func (b *Bot) suspectToken() {
	select {
	case b.recheckToken <- struct{}{}:
	default:
	}
}
