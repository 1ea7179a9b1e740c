package metrics

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// PlatformsOn asks the gateway at an address which platforms it has on, whether or not it has reached them.
func PlatformsOn(ctx context.Context, address string) (names []string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", req.URL, resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	for line := range strings.Lines(string(body)) {
		if rest, ok := strings.CutPrefix(line, platformUp+`{platform="`); ok {
			name, _, _ := strings.Cut(rest, `"`)
			names = append(names, name)
		}
	}
	return names, err
}
