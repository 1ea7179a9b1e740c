package bintest

import (
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// PairOwner follows the link that serve printed, as a tap on it does.
func PairOwner(t testing.TB, server *Process, tg emulator.Platform) emulator.User {
	t.Helper()
	user := tg.NewUser("Owner")
	tg.Say(user, user.DM, "/start "+server.Stdout.Await(t, `https://t\.me/\w+\?start=(\w+)`))
	Showing(t, tg, user, "Paired as")
	return user
}

// Showing waits for a message in the user's DM that holds all the texts.
func Showing(t testing.TB, p emulator.Platform, u emulator.User, texts ...string) emulator.Message {
	t.Helper()
	return emulator.WaitMessage(t, p, u.DM.Chat, func(m emulator.Message) bool { return HoldsAll(m, texts) })
}

// HoldsAll reports whether a message contains all the texts.
func HoldsAll(m emulator.Message, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

// Offering is Showing for a message with the button. Another message, or an older copy, may have the same words.
func Offering(t testing.TB, p emulator.Platform, u emulator.User, label string, texts ...string) emulator.Message {
	t.Helper()
	return emulator.WaitMessage(t, p, u.DM.Chat, func(m emulator.Message) bool {
		_, has := m.Button(label)
		return has && HoldsAll(m, texts)
	})
}

// PressOn presses a button once a message with the texts offers it.
func PressOn(t testing.TB, p emulator.Platform, u emulator.User, label string, texts ...string) emulator.Event {
	t.Helper()
	return p.Press(u, Offering(t, p, u, label, texts...), label)
}

// Paired makes the test parallel, and gives it a served machine whose owner is in Telegram.
func Paired(t *testing.T) (*Machine, *Process, *telegram.Server, emulator.User) {
	t.Helper()
	t.Parallel()
	m := NewMachine(t)
	tg := m.WithTelegram()
	m.Env = append(m.Env, "GATEWAY_DELIVERY_PACE=false")
	server := m.Serve()
	return m, server, tg, PairOwner(t, server, tg)
}
