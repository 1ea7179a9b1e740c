package telegram

import (
	"context"
	"regexp"
	"time"

	"github.com/go-telegram/bot"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	maxToast      = 200
	anonymousText = "That was not passed on: it came in the name of a group or channel, " +
		"so the gateway cannot tell who wrote it. Please send it as yourself."
)

// handle gives an update to the Receiver. Its answer is shown in the background, and so outlives the attempt.
func (l *listener) handle(ctx, attempt context.Context, u update) (err error) {
	var answer mediation.Answer
	switch {
	case u.press != nil:
		answer, err = l.in.Press(attempt, *u.press)
	case u.isAnonymous:
		answer = l.answerAnonymous(u.chat)
	case u.message != nil:
		answer, err = l.takeMessage(attempt, *u.message)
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

func (l *listener) takeMessage(ctx context.Context, m mediation.Message) (mediation.Answer, error) {
	if l.versions.isUnchanged(&m) {
		return mediation.Answer{}, nil
	}
	if isGroup(m.Chat) {
		m.Lacks = func(ctx context.Context) []string { return l.lacks(ctx, m.Chat, l.me.ID) }
	}
	answer, err := l.in.Message(ctx, m)
	if err == nil {
		l.versions.remember(&m)
	}
	return answer, err
}

// answerAnonymous says why a message was not taken, at most once a minute in a chat.
func (l *listener) answerAnonymous(chat string) mediation.Answer {
	last, told := l.toldAnonymous.Load(chat)
	if told && time.Since(last.(time.Time)) < time.Minute {
		return mediation.Answer{}
	}
	l.toldAnonymous.Store(chat, time.Now())
	return mediation.Answer{Toast: anonymousText, Refused: true}
}

func (b *Bot) showAnswer(ctx context.Context, u update, answer mediation.Answer) error {
	if u.message != nil {
		return b.answerMessage(ctx, u, answer)
	}
	_, err := b.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: u.press.ID,
		Text:            adapterkit.Shorten(answer.Toast, maxToast),
		ShowAlert:       answer.Refused && answer.Toast != "",
	})
	return err
}

// answerMessage answers in a group for the sender's eyes only, if it can.
func (b *Bot) answerMessage(ctx context.Context, u update, answer mediation.Answer) error {
	m, t := u.message, inert(answer.Toast)
	to := mediation.Destination{Chat: m.Chat, Thread: m.Thread, ReplyTo: m.ID}
	if isGroup(m.Chat) && !u.isAnonymous {
		err := b.sendEphemeral(ctx, to, m.User, t)
		if err == nil || answer.Private {
			return err
		}
	}
	_, err := b.sendText(ctx, to, t, nil)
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
