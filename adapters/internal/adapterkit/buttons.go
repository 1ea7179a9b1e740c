package adapterkit

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/mediation/card"
)

// IsLabel reports whether s shows something, in at most limit UTF-16 units.
func IsLabel(s string, limit int) bool { return !Blank(s) && Width(s) <= limit }

// RowsFit reports whether each row, each label and each button's data is within a platform's limit.
func RowsFit(rows [][]card.Button, maxPerRow, maxLabel, maxData int) bool {
	for _, row := range rows {
		for _, b := range row {
			if len(row) > maxPerRow || !IsLabel(b.Label, maxLabel) || b.Data == "" || len(b.Data) > maxData {
				return false
			}
		}
	}
	return true
}

var domainName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?\.)+[A-Za-z][[:alnum:]-]{0,61}[[:alnum:]]$`)
})

// Linkable reports whether an address is safe to put on a button. It is stricter than
// the platforms, which refuse a whole message for one bad address, such as one on localhost.
func Linkable(address string) bool {
	u, ok := parseHTTP(address)
	if !ok || u.User != nil || strings.HasSuffix(u.Host, ":") {
		return false
	}
	if !utf8.ValidString(address) || strings.ContainsFunc(address, unicode.IsSpace) {
		return false
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if u.Port() != "" && (err != nil || port == 0) {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.Is4() || domainName().MatchString(u.Hostname())
}
