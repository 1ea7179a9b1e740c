package telegram

import (
	"context"
	"regexp"
	"sync"

	"github.com/go-telegram/bot"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	maxToast     = 200
	toastWorkers = 16
	toastBacklog = 1024
)

// toasts shows answers in the background, so that no update waits for one.
type toasts struct {
	bot   *Bot
	queue chan toast
}

type toast struct {
	to     update
	answer mediation.Answer
}

func (b *Bot) startToasts(ctx context.Context, workers *sync.WaitGroup) *toasts {
	t := &toasts{bot: b, queue: make(chan toast, toastBacklog)}
	for range toastWorkers {
		workers.Go(func() {
			for {
				select {
				case next := <-t.queue:
					if err := t.show(ctx, next); err != nil {
						b.log.Debug("an answer was not shown on Telegram", "update", next.to.id, "error", b.scrub(err))
					}
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return t
}

func (t *toasts) add(u update, answer mediation.Answer) {
	// A press is answered even with nothing to say: that stops its spinner.
	if u.press == nil && adapterkit.Blank(answer.Toast) {
		return
	}
	select {
	case t.queue <- toast{u, answer}:
	default:
		t.bot.log.Debug("an answer was dropped because Telegram is slow to take them", "update", u.id)
	}
}

func (t *toasts) show(ctx context.Context, next toast) error {
	ctx, cancel := context.WithTimeout(ctx, t.bot.timing.reply)
	defer cancel()
	if m := next.to.message; m != nil {
		to := mediation.Destination{Chat: m.Chat, Thread: m.Thread, ReplyTo: m.ID}
		_, err := t.bot.sendText(ctx, to, inert(next.answer.Toast), nil)
		return err
	}
	_, err := t.bot.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: next.to.press.ID,
		Text:            adapterkit.Shorten(next.answer.Toast, maxToast),
		ShowAlert:       next.answer.Refused && next.answer.Toast != "",
	})
	return err
}

var (
	wordOrSpace = regexp.MustCompile(`\S+|\s+`)
	// Telegram makes nothing tappable out of these.
	plainWord = regexp.MustCompile(`^(?:\s+|[("“]?(?:[\pL'’-]*|\d{1,4})[)"”]?[.,:;!?…]?)$`)
)

// inert renders a sentence of mixed origin. It stays readable as prose, since only
// the words that might become live are set as code.
func inert(sentence string) *text {
	sentence = adapterkit.Shorten(displayable(sentence), maxText)
	t := &text{}
	for _, word := range wordOrSpace.FindAllString(sentence, -1) {
		if plainWord.MatchString(word) {
			t.write(word)
		} else {
			t.code(word)
		}
	}
	if len(t.entities) > maxEntities {
		t = &text{}
		t.pre(sentence, "")
	}
	return t
}
