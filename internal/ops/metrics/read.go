package metrics

import (
	"context"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/config"
)

// PlatformsOn asks a running gateway which platforms it has on, whether or not it has reached them.
func PlatformsOn(ctx context.Context, server config.ServerInfo) (names []string, err error) {
	body, err := server.Call(ctx, http.MethodGet, "/metrics", http.StatusOK)
	for line := range strings.Lines(string(body)) {
		if rest, ok := strings.CutPrefix(line, platformUp+`{platform="`); ok {
			name, _, _ := strings.Cut(rest, `"`)
			names = append(names, name)
		}
	}
	return names, err
}
