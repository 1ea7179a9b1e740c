package card

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// NewLink checks an absolute http or https address and labels it with its host.
// A host that is not ASCII becomes punycode, in the address too, so that a
// look-alike shows and the button opens what it names. Errors omit the address.
func NewLink(rawURL string) (Link, error) {
	// Browsers drop some of these and read a backslash as a slash, so they
	// could find another host than the parser here does.
	if !utf8.ValidString(rawURL) || strings.ContainsAny(rawURL, ` \`) || strings.ContainsFunc(rawURL, isInvisible) {
		return Link{}, errors.New("a link cannot hold spaces, backslashes or invisible characters; percent-encode them")
	}
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return Link{}, errors.New("a link must be a valid address that starts with http:// or https://")
	}
	if u.User != nil {
		return Link{}, errors.New("a link cannot hold a user name or password")
	}
	host, ok := asciiHost(u.Hostname())
	if !ok {
		return Link{}, errors.New("a link must have a valid host name")
	}
	if port := u.Port(); port != "" {
		host += ":" + port
	}
	_, rest, _ := strings.Cut(rawURL, "//")
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		rest = rest[i:]
	} else {
		rest = ""
	}
	return Link{Label: host, URL: u.Scheme + "://" + host + rest}, nil
}

func asciiHost(host string) (string, bool) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() {
		return "[" + ip.String() + "]", ip.Zone() == ""
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return "", false
		}
	}
	host = strings.ToLower(host)
	return host, host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}
