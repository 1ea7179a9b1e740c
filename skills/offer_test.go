package skills_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
)

func (g *rig) wantLeftAlone(files tree) {
	g.t.Helper()
	g.settle()
	if g.wantOnDisk(files); len(g.pending()) > 0 {
		g.t.Errorf("the owner is asked %+v", g.pending())
	}
}

func TestANewVersionIsOfferedOnceAndReplacesTheOfferBefore(t *testing.T) {
	g := start(t)
	g.publish(saying("zero"))
	g.install(saying("one"))
	g.publish(saying("two"))
	older := g.offered("from version 2 to 3")
	g.publish(saying("three"))
	newer := g.offered("from version 2 to 4")
	refused(g.owner.Decide(g.ctx, older.ID, client.NewDecision{Action: client.Approve}))(t, 409, "already_decided")
	must(g.owner.Decide(g.ctx, newer.ID, client.NewDecision{Action: client.Deny}))(t)
	g.Restart()
	g.wantLeftAlone(saying("one"))
}

func TestAnOfferFollowsWhatIsInstalled(t *testing.T) {
	g := start(t)
	g.install(saying("one"))
	g.publish(saying("two"))
	expired := g.offered("1 to 2")
	g.Advance(31 * 24 * time.Hour)
	g.until("the expiry", func() bool { return len(g.events("request.expired")) == 1 })
	g.publish(saying("three"))
	g.offered("1 to 3")
	g.approve(must(g.owner.Decide(g.ctx, expired.ID, client.NewDecision{Action: client.Recheck}))(t).SuccessorID)
	g.approve(g.offered("2 to 3").ID)
	g.untilInstalled(3)
}

func TestManualModeUpdatesOnlyOnRequest(t *testing.T) {
	g := start(t)
	g.install(saying("one"))
	g.setMode("manual")
	g.publish(saying("two"))
	g.wantLeftAlone(saying("one"))
	g.install(saying("two"))
	g.wantOnDisk(saying("two"))
}

func TestAutomaticModeGivesNoticeAndStillAsksAboutAnAgentsWork(t *testing.T) {
	g := startPaired(t)
	g.install(saying("one"))
	g.setMode("auto")
	g.publish(saying("two"))
	g.showing("Files updated", "automatic updates", "+two")
	g.wantOnDisk(saying("two"))

	must(g.edit(g.Agent, g.task(), "three", 2, ""))(t)
	g.offered("2 to 3")
	onTop := saying("three")
	onTop["b.txt"] = "by a person"
	g.publish(onTop)
	offer := g.offered("2 to 4")
	g.settle()
	g.wantOnDisk(saying("two"))
	g.approve(offer.ID)
	g.untilInstalled(4)
	g.publish(saying("five"))
	g.untilInstalled(5)
}

func TestDeferringAnOfferHoldsThatVersionBack(t *testing.T) {
	g := start(t)
	g.install(saying("one"))
	g.publish(saying("two"))
	offer := g.offered("to 2")
	must(g.owner.Decide(g.ctx, offer.ID, client.NewDecision{Action: client.Defer}))(t)
	g.setMode("auto")
	g.Restart()
	g.settle()
	if g.wantOnDisk(saying("one")); len(g.pending()) != 1 || g.pending()[0].DeferredUntil.IsZero() {
		t.Errorf("the owner is asked %+v", g.pending())
	}
	g.setMode("ask")
	g.publish(saying("three"))
	if next := g.offered("to 3"); !next.DeferredUntil.IsZero() {
		t.Error("the next version is held back too")
	}
}

func TestDeferringASetupStepMutesNothing(t *testing.T) {
	g := startPaired(t)
	g.install(tree{"SKILL.md": guide, "setup.yaml": "requires: [{kind: account, name: A wiki account}]"})
	must(g.owner.Decide(g.ctx, g.offered("").ID, client.NewDecision{Action: client.Defer}))(t)
	g.publish(saying("two"))
	g.showing("Update the skill")
}

func TestMuteSilencesOffersAndNotWhatSomeoneAsksFor(t *testing.T) {
	g := startPaired(t)
	g.install(saying("one"))
	g.chat.Command(g.user, g.user.DM, "mute")
	g.showing("will not be offered")
	g.publish(saying("two"))
	g.Restart()
	g.wantLeftAlone(saying("one"))
	g.askInstall()
	g.chat.Press(g.user, g.showing("Update the skill", "1 to 2"), "Update")
	g.untilInstalled(2)

	g.publish(saying("three"))
	g.wantLeftAlone(saying("two"))
	g.chat.Command(g.user, g.user.DM, "unmute")
	if m := g.showing("Update the skill", "2 to 3"); !strings.Contains(m.Text, "+three") {
		t.Errorf("the offer says %s", m.Text)
	}
}
