package inbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	qrcode "github.com/skip2/go-qrcode"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// connectView shows how to get requests, and where they can go.
type connectView struct {
	Platforms []platformView
	Token     string
}

type platformView struct {
	mediation.Status
	On bool
	// Accounts are the person's own, and Unreachable says why cards do not get to them.
	Accounts    []string
	Unreachable []string
	Pairing     *pairingView
}

type pairingView struct {
	Code, Link string
	Minutes    int
	// QRPath draws the link's dark modules on a square of QRSize.
	QRPath string
	QRSize int
}

func (v visit) connectPage() (page, error) {
	view, err := v.connections()
	return page{Title: "Chat apps", Tab: "connect", Self: "/connect", Connect: view}, err
}

func (v visit) connections() (*connectView, error) {
	identities, err := directory.IdentitiesOf(v.tx, v.person.ID)
	if err != nil {
		return nil, err
	}
	rooms, err := directory.RoomsOf(v.tx, v.person.ID)
	if err != nil {
		return nil, err
	}
	view := &connectView{Token: v.formToken()}
	for _, platform := range v.Platforms {
		var p platformView
		p.Status, p.On = v.platformStatus(platform.Name)
		p.Platform = platform
		for _, who := range identities {
			if who.Platform == platform.Name {
				p.Accounts = append(p.Accounts, card.RevealLine(who.UserName))
			}
		}
		for _, room := range rooms {
			if room.Platform != platform.Name || room.Closed {
				continue
			}
			cause, err := mediation.WhyUnreachable(v.tx, room.ID)
			if err != nil {
				return nil, err
			}
			if cause != "" {
				p.Unreachable = append(p.Unreachable, card.RevealLine(cause))
			}
		}
		view.Platforms = append(view.Platforms, p)
	}
	return view, nil
}

// offerPairing answers with the page itself, since the code is stored only as a hash.
func (in *inbox) offerPairing(w http.ResponseWriter, r *http.Request) error {
	var (
		p       page
		pairing = pairingView{Minutes: int(directory.CodeLifetime.Minutes())}
	)
	err := in.write(r, func(v visit) (err error) {
		if p, err = v.framed(v.connectPage()); err != nil {
			return err
		}
		platforms := p.Connect.Platforms
		name := r.PostForm.Get("platform")
		i := slices.IndexFunc(platforms, func(p platformView) bool { return p.On && p.Platform.Name == name })
		if i < 0 {
			return errNotFound
		}
		if pairing.Code, err = directory.NewPairingCode(v.tx, v.person, v.person.Actor(via)); err != nil {
			return err
		}
		link := platforms[i].Account.PairLink
		if link != "" {
			pairing.Link = link + pairing.Code
		}
		platforms[i].Pairing = &pairing
		return nil
	})
	if err == nil && pairing.Link != "" {
		pairing.QRPath, pairing.QRSize, err = drawQR(pairing.Link)
	}
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, p)
}

func drawQR(text string) (svgPath string, size int, err error) {
	code, err := qrcode.New(text, qrcode.Medium)
	if err != nil {
		return "", 0, err
	}
	var path strings.Builder
	rows := code.Bitmap()
	for y, row := range rows {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return path.String(), len(rows), nil
}

func sendTestCard(v visit) error {
	agent, err := directory.EnsureAgent(v.tx, v.person.Workspace, via)
	if err != nil {
		return err
	}
	draft, err := consent.NewDraft(consent.Content{
		Title: "Is this test card getting through?",
		Detail: "This is a real request, but nothing waits for it, so try any button. " +
			"It also goes to every chat app that you have paired.",
		To: []string{v.person.Name},
		// A second test card withdraws the first.
		Group: "test card for " + v.person.Name,
	}, 0)
	if err != nil {
		return err
	}
	_, _, err = v.Consent.Create(v.tx, agent, draft, "")
	return err
}
