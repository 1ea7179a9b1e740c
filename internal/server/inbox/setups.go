package inbox

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
)

// itemView is a line of a setup's progress.
type itemView struct{ Label, Text, State, Standing string }

func progress(s setup.Setup) (items []itemView, passed int) {
	for _, item := range s.Items {
		view := itemView{Label: s.Label(item), Text: card.Reveal(item.Text)}
		state := s.StateOf(item)
		switch {
		case item.Passed:
			view.State, view.Standing = "passed", "Passed"
			passed++
		case state == "current" && s.Stuck():
			view.State, view.Standing = string(s.State), "Held up"
		case state == "current":
			view.State, view.Standing = "pending", "Now"
		}
		items = append(items, view)
	}
	return items, passed
}

// linkToSkill links a card to its skill's page, unless the card is on that page.
// With a setup's id, the page can say that the setup is superseded.
func (c *cardView) linkToSkill(name, setupID string) {
	page := skillPath(name)
	switch {
	case c.Form.Back == page:
	case setupID == "":
		c.Skill = page
	default:
		c.Progress = page + "?from=" + setupID
	}
}

// addSkill gives the card of an installation or a step its link, and the colour of a failure.
func (v visit) addSkill(view *cardView, r consent.Request) error {
	s, found, err := setup.OfRequest(v.tx, r)
	if err != nil || found {
		view.linkToSkill(s.Name, s.ID)
		return err
	}
	name, _, _ := skills.AskedFor(r)
	view.linkToSkill(name, "")
	failed, err := skills.PlacementFailed(v.tx, r)
	if failed {
		view.State = "failed"
	}
	return err
}

func (v visit) setupCard(s setup.Setup, back string) cardView {
	c := s.Card()
	c.Buttons = slices.DeleteFunc(c.Buttons, isLink)
	stays := s.Stuck() && (!s.Dismissed || back == skillPath(s.Name))
	if stays && back != skillPath(s.Name) {
		c.Buttons = append(c.Buttons, []card.Button{s.DismissButton()})
	}
	view := arrange(c)
	view.ID, view.State, view.Leaving, view.Form = s.ID, string(s.State), !stays, v.form(back)
	view.linkToSkill(s.Name, s.ID)
	return view
}

// ownSetups returns those of the ids that are the person's setups.
func (v visit) ownSetups(among []string) (setups []setup.Setup, err error) {
	for _, id := range among {
		if ids.Kind(id) != setup.Kind {
			continue
		}
		s, err := setup.Own(v.tx, v.person, id)
		if err == nil {
			setups = append(setups, s)
		} else if !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	return setups, nil
}

// setupCards draws, for the open page, the stuck setups, the kept ones, and those
// that one of the requests has just finished: that card is how a person learns of Ready.
func (v visit) setupCards(
	stuck []setup.Setup, kept []string, asked []consent.Request, back string,
) ([]cardView, error) {
	setups, err := v.ownSetups(kept)
	if err != nil {
		return nil, err
	}
	for _, r := range asked {
		if r.Content.Kind != setup.RequestKind {
			continue
		}
		s, _, err := setup.OfRequest(v.tx, r)
		if err != nil {
			return nil, err
		}
		if s.PersonID == v.person.ID && (s.State == setup.Ready || s.State == setup.Installed) {
			setups = append(setups, s)
		}
	}
	setups = append(setups, stuck...)
	slices.SortFunc(setups, func(a, b setup.Setup) int { return strings.Compare(b.ID, a.ID) })
	var cards []cardView
	for _, s := range slices.CompactFunc(setups, func(a, b setup.Setup) bool { return a.ID == b.ID }) {
		cards = append(cards, v.setupCard(s, back))
	}
	return cards, nil
}

// skillCards draws what a skill waits for from the person, and the kept cards: a setup's own first, then the newest.
func (v visit) skillCards(s setup.Setup, asked []consent.Request, kept []string) (cards []cardView, err error) {
	back, current := skillPath(s.Name), []string{s.ID}
	for _, r := range asked {
		current = append(current, r.ID)
	}
	for _, id := range []string{s.Current, s.Before} {
		if id == "" {
			continue
		}
		r, err := consent.Latest(v.tx, id)
		if err != nil {
			return nil, err
		}
		if id == s.Current || r.Claim == consent.ClaimTaken {
			current = append(current, r.ID)
		}
	}
	all := slices.Concat(current, kept)
	slices.Sort(all)
	all = slices.Compact(all)
	slices.Reverse(all)
	// These are as stored, unlike s, so that their buttons do what they say.
	setups, err := v.ownSetups(all)
	if err != nil {
		return nil, err
	}
	for _, own := range setups {
		if own.Stuck() || slices.Contains(kept, own.ID) {
			cards = append(cards, v.setupCard(own, back))
		}
	}
	for _, id := range all {
		r, err := consent.Get(v.tx, v.caller(), id)
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		c, err := v.requestCard(r, back)
		if err != nil {
			return nil, err
		}
		c.Leaving = !slices.Contains(current, id)
		cards = append(cards, c)
	}
	return cards, nil
}

// commandPage is the skill's page, with a form for a command on its setup's card.
func (v visit) commandPage(id string, prompt *promptView) (page, error) {
	s, err := setup.Own(v.tx, v.person, id)
	if err != nil {
		return page{}, err
	}
	p, err := v.pageOfSkill(s.Name, []string{id})
	if err != nil {
		return p, err
	}
	for i, c := range p.Skill.Cards {
		if c.ID == id {
			p.Skill.Cards[i].Prompt = prompt
		}
	}
	return p, nil
}
