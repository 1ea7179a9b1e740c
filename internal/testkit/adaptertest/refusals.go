package adaptertest

import (
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

// mustUseTheInbox checks that a request's card cannot approve, even by a press that is made up.
func (p person) mustUseTheInbox(id string) {
	p.r.t.Helper()
	m := p.card(id, "decide in the web inbox")
	_, approves := m.Button("Approve")
	_, denies := m.Button("Deny")
	if approves || !denies {
		p.r.t.Errorf("the buttons are %v", m.Buttons)
	}
	press := p.chat.PressData(p.user, m, mediation.ButtonData(consent.Approve, id, ""))
	p.r.wantText(emulator.WaitToast(p.r.t, p.chat, press).Text, "Decide in the web inbox")
	p.r.wantState(id, client.Pending)
}
