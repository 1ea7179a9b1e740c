package adapterkit

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// APIURL returns the address that stands in for a platform's API, or else the standard one, with no final slash.
func APIURL(platform, address, standard string) (*url.URL, error) {
	address = strings.TrimRight(cmp.Or(address, standard), "/")
	u, ok := parseHTTP(address)
	if !ok || strings.ContainsAny(address, "?#") {
		// The value is not quoted: a token may have been pasted in its place.
		const problem = "the %s API URL should be an http or https address with no query, such as %s"
		return nil, fmt.Errorf(problem, platform, standard)
	}
	return u, nil
}

func parseHTTP(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
