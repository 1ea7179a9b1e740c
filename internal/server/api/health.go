package api

import (
	"context"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

type health struct {
	Status string `json:"status"`
}

func liveness(context.Context, *struct{}) (health, error) { return health{Status: "ok"}, nil }

func (s *service) readiness(ctx context.Context, _ *struct{}) (health, error) {
	var problems []string
	err := s.DB.Read(ctx, func(tx *store.Tx) error {
		_, err := store.LastEvent(tx, "")
		return err
	})
	if err != nil {
		s.Logger.Error("cannot read the database", "error", err)
		problems = append(problems, "the database cannot be read")
	} else if err := s.DB.CheckWrites(ctx); err != nil {
		s.Logger.Error("cannot write to the database", "error", err)
		problems = append(problems, "the database cannot be written: "+store.Cause(err))
	}
	for _, status := range s.Statuses() {
		if status.Problem != "" {
			problems = append(problems, status.Platform.Name+" cannot receive: "+status.Problem)
		}
	}
	if len(problems) > 0 {
		return health{}, fault.New(fault.Unavailable, "%s", strings.Join(problems, "; "))
	}
	return health{Status: "ready"}, nil
}
