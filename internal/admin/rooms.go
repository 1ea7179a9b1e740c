package admin

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Room is an open room, and how it is doing.
type Room struct {
	directory.Room
	// Problem says why cards do not get there, if they do not.
	Problem string
}

// Rooms lists the open rooms. platformProblem says what is wrong with a whole platform, if anything is.
func (t Team) Rooms(platformProblem func(platform string) string) ([]Room, error) {
	open, err := directory.OpenRooms(t.Tx, t.Workspace)
	if err != nil {
		return nil, err
	}
	rooms := make([]Room, len(open))
	for i, r := range open {
		problem, err := mediation.WhyUnreachable(t.Tx, r.ID)
		if err != nil {
			return nil, err
		}
		if problem == "" {
			problem = platformProblem(r.Platform)
		}
		rooms[i] = Room{Room: r, Problem: problem}
	}
	return rooms, nil
}

// ProjectRoom returns the open project room with the given id.
func (t Team) ProjectRoom(id string) (directory.Room, error) {
	return find(t, directory.OpenRooms, func(r directory.Room) bool { return r.ID == id && r.Project != "" })
}

// Unbind closes the project rooms with a name, or the one with an id. It takes
// the buttons off their cards, and sends their open work to their people.
func (t Team) Unbind(nameOrID string) ([]directory.Room, error) {
	rooms, err := directory.ProjectRooms(t.Tx, t.Workspace, nameOrID)
	if err != nil {
		return nil, err
	}
	return rooms, t.change(t.Workspace, func() error {
		for _, r := range rooms {
			if err := directory.CloseProject(t.Tx, r, directory.Admin()); err != nil {
				return err
			}
			if err := afterUnbinding(t.Tx, r, directory.Admin()); err != nil {
				return err
			}
		}
		return nil
	})
}

func afterUnbinding(tx *store.Tx, r directory.Room, by store.Actor) error {
	if err := mediation.Refresh(tx, r.ID); err != nil {
		return err
	}
	loss := consent.Loss{Room: r, Cause: "The room " + r.Project + " was unbound", By: by}
	return afterLoss(tx, r.Workspace, loss)
}
