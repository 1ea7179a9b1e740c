//go:build unix

package crash

import (
	"slices"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	gatewayKilled     = "gateway killed"
	runnerKilled      = "runner killed"
	databaseRestarted = "database restarted"
	replyLost         = "API reply lost"
	redelivered       = "event redelivered"
)

func platformFault(kind emulator.FaultKind) string { return "platform " + string(kind) }

// unfired lists the kinds of fault that every run must meet, and this one has not.
func (w *world) unfired() []string {
	kinds := []string{
		gatewayKilled, runnerKilled, replyLost, redelivered,
		platformFault(emulator.LoseReply), platformFault(emulator.RateLimit), platformFault(emulator.ServerError),
	}
	if w.database != nil {
		kinds = append(kinds, databaseRestarted)
	}
	fired := w.faultsFired().counts()
	return slices.DeleteFunc(kinds, func(kind string) bool { return fired[kind] > 0 })
}

// storm lets one round's faults loose, and returns what disarms those that have hit nothing.
func (w *world) storm(s script) (heal func()) {
	var armed []func()
	platform := func(kind emulator.FaultKind, ops ...emulator.Op) func() {
		return func() {
			fault := emulator.Fault{Op: pick(s, ops...), Kind: kind, Times: 1, After: 200 * time.Millisecond}
			disarm := pick(s, w.apps...).Inject(fault)
			if armed = append(armed, disarm); kind == emulator.Hang {
				time.AfterFunc(s.upTo(time.Second), disarm)
			}
		}
	}
	const send, edit, toast = emulator.OpSend, emulator.OpEdit, emulator.OpToast
	kill := func() { w.killGateway(s) }
	redeliver := func() { w.redeliver(s) }
	dropReply := func() { w.toDrop.Add(1) }
	plan := []func(){
		kill, kill, kill, redeliver, redeliver, redeliver, dropReply, dropReply, dropReply,
		platform(emulator.LoseReply, send), platform(emulator.LoseReply, edit), platform(emulator.LoseReply, send, edit, toast),
		platform(emulator.RateLimit, send, edit), platform(emulator.RateLimit, send, edit, toast),
		platform(emulator.ServerError, send, edit), platform(emulator.ServerError, send, edit, toast),
		platform(emulator.ServerError, emulator.OpReceive), platform(emulator.Hang, send, edit),
	}
	if w.database != nil {
		plan = append(plan, func() { w.restartDatabase(s) })
	}
	s.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for _, fault := range plan {
		// Just after somebody was told of success is when a missing commit would show.
		for range 1 + s.IntN(8) {
			select {
			case <-w.steps:
			case <-time.After(100 * time.Millisecond):
			}
		}
		fault()
	}
	return func() {
		w.toDrop.Store(0)
		for _, disarm := range armed {
			disarm()
		}
	}
}

func (w *world) killGateway(s script) {
	victim := pick(s, w.replicas...)
	w.kill(victim)
	w.fired.add(gatewayKilled)
	w.pause(s.upTo(200 * time.Millisecond))
	// Real restarts are days apart, and do not use up one day's sessions.
	w.discord.SpendIdentifies(-2)
	if w.start(victim); !victim.process.Running() {
		w.giveUp()
	}
}

func (w *world) restartDatabase(s script) {
	pick(s, w.database.Crash, w.database.Crash, w.database.Stop)()
	w.fired.add(databaseRestarted)
	w.pause(s.upTo(300 * time.Millisecond))
	w.database.Restart(w.t)
}

// redeliver hands over again one of the latest things that people did.
func (w *world) redeliver(s script) {
	back, events := s.IntN(10), w.events.all()
	if len(events) > 0 {
		e := events[max(0, len(events)-1-back)]
		w.redeliveries.add(event{e.app, e.app.Redeliver(e.Event)})
	}
}

// faultsFired counts only what took effect: a call that met its fault, a second copy that was taken.
func (w *world) faultsFired() *tally {
	fired := w.fired.clone()
	for _, a := range w.apps {
		for _, call := range a.Calls() {
			if call.Fault != "" {
				fired.add(platformFault(call.Fault))
			}
		}
	}
	for _, e := range w.redeliveries.all() {
		if e.acked() {
			fired.add(redelivered)
		}
	}
	return fired
}
