package admin

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withOwner runs fn in a transaction on a new database.
func withOwner(t *testing.T, fn func(tx *store.Tx, owner directory.Person)) {
	db := must(store.Open(t.Context(), filepath.Join(t.TempDir(), "gateway.db"), store.Options{}))
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		fn(tx, must(directory.Bootstrap(tx)))
		return nil
	})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAMemberGetsNoTeam(t *testing.T) {
	withOwner(t, func(tx *store.Tx, owner directory.Person) {
		member := must(AsAdministrator(tx, owner.Workspace).AddMember("member"))
		if _, err := AsOwner(tx, member, "inbox", nil); !fault.Is(err, fault.Forbidden) {
			t.Errorf("got %v", err)
		}
	})
}

func TestATeamChangesNothingInAnotherWorkspace(t *testing.T) {
	withOwner(t, func(tx *store.Tx, owner directory.Person) {
		other := must(directory.EnsureWorkspace(tx, "other"))
		stranger := must(AsAdministrator(tx, other).AddMember("stranger"))
		agent := must(directory.EnsureAgent(tx, other, "ci"))
		token := must(directory.NewAgentToken(tx, agent))
		team := must(AsOwner(tx, owner, "inbox", nil))
		for name, err := range map[string]error{
			"SetRoleAndAliases": team.SetRoleAndAliases(stranger.ID, directory.Owner, nil),
			"Invite":            errorOf(team.Invite(stranger)),
			"Unpair":            errorOf(team.Unpair(stranger, "")),
			"RemovePerson":      team.RemovePerson(stranger),
			"SetOwner":          team.SetOwner(agent, stranger),
			"RevokeToken":       team.RevokeToken(token.ID),
			"RemoveAgent":       team.RemoveAgent(agent),
		} {
			if !fault.Is(err, fault.NotFound) {
				t.Errorf("%s gives %v", name, err)
			}
		}
	})
}

func TestOnlyTheAdministratorChangesWhatARuleRestsOn(t *testing.T) {
	rules := Rules{{Name: "two eyes", Workspace: directory.DefaultWorkspace, NoSelfApproval: true}}
	withOwner(t, func(tx *store.Tx, owner directory.Person) {
		administrator := AsAdministrator(tx, owner.Workspace)
		member := must(administrator.AddMember("member"))
		agent := must(directory.EnsureAgent(tx, owner.Workspace, "ci"))
		changes := func(team Team) map[string]error {
			_, _, tokenErr := team.NewAgentToken(agent.Name, member)
			return map[string]error{
				"a token that sets an agent's owner": tokenErr,
				"an agent's owner":                   team.SetOwner(agent, owner),
				"a new person":                       errorOf(team.AddMember("new")),
				"an alias":                           team.SetRoleAndAliases(member.ID, directory.Member, []string{"alias"}),
				"a new owner":                        team.SetRoleAndAliases(member.ID, directory.Owner, nil),
			}
		}
		for name, err := range changes(must(AsOwner(tx, owner, "inbox", rules))) {
			if !fault.Is(err, fault.InvalidState) {
				t.Errorf("an owner, %s: %v", name, err)
			}
		}
		for name, err := range changes(administrator.Team) {
			if err != nil {
				t.Errorf("the administrator, %s: %v", name, err)
			}
		}
	})
}
