package telegram

import (
	"context"
	"regexp"

	"github.com/go-telegram/bot"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const maxToast = 200

// handle gives an update to the Receiver. Its answer is shown in the background, and so outlives the attempt.
func (l *listener) handle(ctx, attempt context.Context, u update) (err error) {
	var answer mediation.Answer
	switch {
	case u.press != nil:
		answer, err = l.in.Press(attempt, *u.press)
	case u.message != nil:
		answer, err = l.in.Message(attempt, *u.message)
	case u.move != nil:
		err = l.in.Moved(attempt, u.move.from, u.move.to)
	default:
		err = l.in.Access(attempt, u.chat, u.lostAccess)
	}
	// A press is answered even with nothing to say: that stops its spinner.
	if err == nil && (u.press != nil || !adapterkit.Blank(answer.Toast)) {
		l.answers.Show(ctx, func(ctx context.Context) error { return l.showAnswer(ctx, u, answer) })
	}
	return err
}

func (b *Bot) showAnswer(ctx context.Context, u update, answer mediation.Answer) error {
	if m := u.message; m != nil {
		to := mediation.Destination{Chat: m.Chat, Thread: m.Thread, ReplyTo: m.ID}
		_, err := b.sendText(ctx, to, inert(answer.Toast), nil)
		return err
	}
	_, err := b.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: u.press.ID,
		Text:            adapterkit.Shorten(answer.Toast, maxToast),
		ShowAlert:       answer.Refused && answer.Toast != "",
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
