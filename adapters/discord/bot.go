// Package discord connects the gateway to Discord over its gateway websocket, with
// no privileged intent and no public address.
//
// An interaction is answered only after the Receiver has taken it. Text from
// outside is always set as code, with its exact characters, and pings nobody.
// Neither the bot's token nor an interaction's appears in any error or log.
//
// This package is not stable API, and may change in any release.
package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	title         = "Discord"
	defaultAPIURL = "https://discord.com"
	apiVersion    = "10"
	maxFile       = 10 << 20

	permissions = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
		discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory |
		discordgo.PermissionSendMessagesInThreads | discordgo.PermissionCreatePublicThreads |
		discordgo.PermissionAddReactions
)

// Config holds a bot's settings.
type Config struct {
	// Token is the one on the application's Bot page.
	Token string
	// APIURL, if set, stands in for https://discord.com.
	APIURL string
	// Logger may be nil.
	Logger *slog.Logger
}

// Bot is the Discord adapter.
type Bot struct {
	token     string
	base      *url.URL
	client    *http.Client
	transport *adapterkit.Transport
	scrub     adapterkit.Scrubber
	log       *slog.Logger
	timing    timing
}

var _ mediation.Finder = (*Bot)(nil)

type timing struct {
	// reply bounds a call, a handshake and the wait for a heartbeat's answer.
	reply time.Duration
	// commit is how much of an interaction's three seconds the Receiver may use.
	commit time.Duration
	// steady is how long a socket must last for the next redial to be immediate.
	steady time.Duration
	// recheck is how often the application's settings are read again.
	recheck time.Duration
	// identifyStep is what each of the day's identifies adds to the next one's wait.
	identifyStep        time.Duration
	reconnect, recommit backoff.Curve
}

var defaultTiming = timing{
	reply: 10 * time.Second, commit: 2500 * time.Millisecond, steady: 30 * time.Second, recheck: time.Minute,
	identifyStep: 500 * time.Millisecond,
	reconnect:    backoff.Curve{First: 2 * time.Second, Max: time.Minute},
	recommit:     backoff.Curve{First: 100 * time.Millisecond, Max: 30 * time.Second},
}

// New checks the form of the settings. It makes no call: see Check.
func New(cfg Config) (*Bot, error) {
	// The error does not quote the value, which may be most of a token.
	token := strings.TrimPrefix(cfg.Token, "Bot ")
	if !tokenShape.MatchString(token) {
		return nil, errors.New("the Discord bot token should be three parts joined by dots: " +
			"copy it from the application's Bot page, not the client secret or the public key")
	}
	base, err := adapterkit.APIURL(title, cfg.APIURL, defaultAPIURL)
	if err != nil {
		return nil, err
	}
	b := &Bot{
		token: token, base: base, timing: defaultTiming,
		transport: adapterkit.NewTransport(title),
		scrub:     adapterkit.NewScrubber(token, token[strings.LastIndex(token, ".")+1:]),
		log:       cfg.Logger,
	}
	if b.log == nil {
		b.log = slog.New(slog.DiscardHandler)
	}
	b.client = adapterkit.NewClient(b.transport)
	return b, nil
}

var tokenShape = regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w-]{16,}$`)

// Platform implements mediation.Adapter.
func (*Bot) Platform() mediation.Platform {
	return mediation.Platform{
		Name: "discord", Title: title, CommandPrefix: "/" + commandName + " ", MaxFile: maxFile,
		Forms: true, FormLimits: formLimits, Topics: true, Silences: true,
		// With its burst, this leaves 5 of the 50 calls in any second for reading.
		Overall: mediation.Pace{Every: time.Second / 40, Burst: 5},
	}
}

// Pace implements mediation.Adapter.
func (*Bot) Pace(string) mediation.Pace {
	// With its burst, this stays within 5 messages in any 5 seconds.
	return mediation.Pace{Every: 1700 * time.Millisecond, Burst: 3}
}

// Check reports whose token this is, or why the bot could not receive with it.
// It opens no socket, so it does not disturb a running gateway.
func (b *Bot) Check(ctx context.Context) (mediation.Account, error) {
	defer b.transport.CloseIdleConnections()
	var me discordgo.User
	app, err := b.application(ctx)
	if err == nil {
		err = b.get(ctx, "/users/@me", &me)
	}
	if err != nil {
		return mediation.Account{}, b.explain(err)
	}
	return account(app, me), nil
}

// application returns the application's id, provided that its interactions come
// over the socket.
func (b *Bot) application(ctx context.Context) (id string, err error) {
	var app struct {
		ID       string `json:"id"`
		Endpoint string `json:"interactions_endpoint_url"`
	}
	if err := b.get(ctx, "/applications/@me", &app); err != nil {
		return "", err
	}
	if !isSnowflake(app.ID) {
		return "", errors.New("it names no application")
	}
	if app.Endpoint != "" {
		return "", endpointError{app.Endpoint}
	}
	return app.ID, nil
}

func account(app string, me discordgo.User) mediation.Account {
	const invite = defaultAPIURL + "/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d"
	return mediation.Account{Name: "@" + me.Username, Invite: fmt.Sprintf(invite, app, int64(permissions))}
}
