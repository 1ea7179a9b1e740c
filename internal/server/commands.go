package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

// forCommands admits only the commands that share the server's home, and so can read its key.
func (s *Server) forCommands(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.key)) != 1 {
			http.NotFound(w, r)
			return
		}
		handle(w, r)
	}
}

func (s *Server) wake(w http.ResponseWriter, _ *http.Request) {
	s.DB.NotifyAll()
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) reload(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(s.ReloadRules(r.Context())) // it fails only if the command has left
}

// ReloadRules puts the rules of the settings file in force. If the file is bad, the old ones stay.
func (s *Server) ReloadRules(ctx context.Context) config.Reload {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	rules, err := s.opts.LoadRules()
	if err != nil {
		s.opts.Logger.Error("the rules were not reloaded, and the old ones stay", "error", err)
		return config.Reload{Problem: err.Error(), Rules: len(s.rules.All())}
	}
	s.rules.Replace(rules)
	s.opts.Logger.Info("reloaded the rules", "rules", len(rules))
	return config.Reload{Rules: len(rules), Unknown: s.WarnOfUnknownNames(ctx)}
}

// WarnOfUnknownNames logs and returns the names in the rules that nobody has.
// Such rules are in force all the same, since people can be added while the server runs.
func (s *Server) WarnOfUnknownNames(ctx context.Context) []string {
	unknown, err := store.Fetch(ctx, s.DB, admin.Rules(s.rules.All()).UnknownNames)
	if err != nil && ctx.Err() == nil {
		s.opts.Logger.Error("cannot check the names in the rules", "error", err)
	}
	for _, problem := range unknown {
		s.opts.Logger.Warn("a rule has a name that is not known", "problem", problem)
	}
	return unknown
}
