// Package telegram connects the gateway to Telegram's Bot API by long polling.
//
// An update is acknowledged only after the Receiver has taken it. Text from
// outside is always inside a code or pre entity, where Telegram neither parses
// nor links it. The token appears in no error and no log.
//
// This package is not stable API, and may change in any release.
package telegram

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const defaultAPIURL = "https://api.telegram.org"

var tokenShape = regexp.MustCompile(`^[1-9][0-9]*:[A-Za-z0-9_-]+$`)

// Config holds a bot's settings.
type Config struct {
	// Token is the one that @BotFather gave.
	Token string
	// APIURL, if set, stands in for https://api.telegram.org.
	APIURL string
	// Logger may be nil.
	Logger *slog.Logger
}

// Bot is the Telegram adapter.
type Bot struct {
	api    *bot.Bot
	client *client
	// methodURL and fileURL hold the token, and lack only a method's name or a file's path.
	methodURL string
	fileURL   string
	host      string
	scrub     adapterkit.Scrubber
	log       *slog.Logger
	timing    timing
	// knowsEphemeral is nil until the server has said whether it has ephemeral messages.
	knowsEphemeral atomic.Pointer[bool]
}

// New checks the form of the settings. It makes no call: see Check.
func New(cfg Config) (*Bot, error) {
	// The error does not quote the value, which may be most of a token.
	if !tokenShape.MatchString(cfg.Token) {
		return nil, errors.New("the Telegram bot token should be digits, a colon and a long code: " +
			"copy all of it from @BotFather")
	}
	base, err := adapterkit.APIURL(title, cfg.APIURL, defaultAPIURL)
	if err != nil {
		return nil, err
	}
	log := cfg.Logger
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	b := &Bot{
		client:    &client{adapterkit.NewTransport(title)},
		methodURL: base.String() + "/bot" + cfg.Token + "/",
		fileURL:   base.String() + "/file/bot" + cfg.Token + "/",
		host:      base.Host,
		scrub:     adapterkit.NewScrubber(cfg.Token),
		log:       log,
		timing:    defaultTiming,
	}
	b.api, err = bot.New(cfg.Token,
		bot.WithServerURL(base.String()),
		bot.WithSkipGetMe(),
		bot.WithHTTPClient(defaultTiming.longPoll, b.client),
		bot.WithErrorsHandler(func(err error) { b.log.Debug("Telegram client", "error", b.scrub(err)) }),
	)
	if err != nil {
		return nil, b.scrub(err)
	}
	return b, nil
}

// Platform implements mediation.Adapter.
func (*Bot) Platform() mediation.Platform {
	return mediation.Platform{
		Name: "telegram", Title: title, CommandPrefix: "/", MaxFile: maxFileBytes,
		Topics: true, EmptyThreads: true, Silences: true, KeepsWhole: maxText - trimMargin,
		// With its burst, this stays within 30 messages in any second.
		Overall: mediation.Pace{Every: time.Second / 25, Burst: 5},
	}
}

// Pace implements mediation.Adapter.
func (*Bot) Pace(chat string) mediation.Pace {
	if isGroup(chat) {
		// With its burst, this stays within 20 messages in any minute.
		return mediation.Pace{Every: 3500 * time.Millisecond, Burst: 3}
	}
	return mediation.Pace{Every: time.Second, Burst: 3}
}

func isGroup(chat string) bool { return strings.HasPrefix(chat, "-") }

// Check reports whose token this is, or why the bot could not receive with it.
// It takes no updates, so it does not disturb a running gateway.
func (b *Bot) Check(ctx context.Context) (mediation.Account, error) {
	me, err := b.identify(ctx)
	var hook string
	if err == nil {
		hook, err = b.webhook(ctx)
	}
	if err != nil {
		return mediation.Account{}, b.explain(err)
	}
	if hook != "" {
		return mediation.Account{}, b.scrub(webhookIsSet(hook))
	}
	return account(me), nil
}

func (b *Bot) identify(ctx context.Context) (*models.User, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	me, err := b.api.GetMe(ctx)
	if err == nil && me.Username == "" {
		return nil, errors.New("the answer to getMe names no bot")
	}
	return me, err
}

// webhook returns the address to which Telegram posts updates, if there is one.
func (b *Bot) webhook(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	info, err := b.api.GetWebhookInfo(ctx)
	if err != nil {
		return "", err
	}
	return info.URL, nil
}

func account(me *models.User) mediation.Account {
	return mediation.Account{Name: "@" + me.Username, PairLink: "https://t.me/" + me.Username + "?start="}
}
