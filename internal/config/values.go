package config

import (
	"errors"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/idna"
)

// CleanSecret removes what pasting leaves around a token: spaces, line ends,
// quotes of any style, a byte-order mark and other invisible characters.
func CleanSecret(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return isPadding(r) || strings.ContainsRune("\"'`“”„‘’‚«»", r)
	})
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var (
	errDuration = errors.New("want a duration such as 90s, 1h30m or 2d")
	errNegative = errors.New("a duration cannot be negative")
	errTooLong  = errors.New("the duration is too long")
)

// ParseDuration reads 90s, 1h30m, "1h 30m", 1.5h, 2d or "2 days". A bare number
// is seconds, and a day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	text = CleanSecret(text)
	if strings.HasPrefix(text, "-") {
		return 0, errNegative
	}
	if isNumber(text) {
		text += "s"
	}
	var total time.Duration
	for {
		var number, name string
		number, text = cutWhile(text, func(r rune) bool { return r == '.' || unicode.IsDigit(r) })
		name, text = cutWhile(text, unicode.IsLetter)
		unit, times := durationUnit(name)
		if !isNumber(number) || unit == "" {
			return 0, errDuration
		}
		part, err := time.ParseDuration(number + unit)
		if err != nil || int64(part) > int64(math.MaxInt64-total)/times {
			return 0, errTooLong
		}
		total += part * time.Duration(times)
		if text == "" {
			return total, nil
		}
	}
}

func parseDelay(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if err == nil && d < 100*time.Millisecond {
		err = errors.New("want at least 100ms")
	}
	return d, err
}

// durationUnit gives a unit that time.ParseDuration knows, and how many of it to take.
func durationUnit(name string) (unit string, times int64) {
	switch strings.ToLower(name) {
	case "ms":
		return "ms", 1
	case "s", "sec", "secs", "second", "seconds":
		return "s", 1
	case "m", "min", "mins", "minute", "minutes":
		return "m", 1
	case "h", "hr", "hrs", "hour", "hours":
		return "h", 1
	case "d", "day", "days":
		return "h", 24
	case "w", "week", "weeks":
		return "h", 7 * 24
	}
	return "", 0
}

// cutWhile splits off the longest prefix that ok accepts, and drops spaces after it.
func cutWhile(text string, ok func(rune) bool) (prefix, rest string) {
	rest = strings.TrimLeftFunc(text, ok)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

func isNumber(text string) bool { return isDigits(strings.Replace(text, ".", "", 1)) }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// ParseListen reads host:port, :port (every interface) or a bare port (on
// 127.0.0.1), and returns an address for net.Listen. Port 0 picks a free one.
func ParseListen(text string) (string, error) {
	text = CleanSecret(text)
	if isDigits(text) {
		text = "127.0.0.1:" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil || !isHost(host) || !isDigits(port) {
		return "", errors.New("want host:port, such as 127.0.0.1:8787, or a port alone")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return "", errors.New("want a port from 0 to 65535")
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// ParsePublicURL reads an http or https address with no path, and returns it as
// a browser writes an Origin header: lower case, with no default port or slash.
func ParsePublicURL(text string) (string, error) {
	origin, path, err := splitURL(text)
	if err == nil && path != "" {
		return "", errors.New("want an address with no path, such as https://gateway.example.com")
	}
	return origin, err
}

// parseServerURL allows a path, since a proxy may serve the API under one.
func parseServerURL(text string) (string, error) {
	origin, path, err := splitURL(text)
	return origin + path, err
}

func parseDatabaseURL(text string) (string, error) {
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return "", errors.New("want an address that starts with postgres://; without one, the data is in the home")
	}
	return text, nil
}

func splitURL(text string) (origin, path string, err error) {
	u, err := url.Parse(CleanSecret(text))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", "", errors.New("want an address that starts with http:// or https://")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", "", errors.New("want an address with no user name, password, query or fragment")
	}
	host := u.Hostname()
	if !isHost(host) {
		host, err = idna.Lookup.ToASCII(host)
	}
	if err != nil || host == "" || strings.Contains(host, "%") {
		return "", "", errors.New("the address has an invalid host name")
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return "", "", errors.New("want a port from 1 to 65535")
		}
		if isDefault := u.Scheme == "http" && port == 80 || u.Scheme == "https" && port == 443; !isDefault {
			host += ":" + strconv.FormatUint(port, 10)
		}
	}
	return u.Scheme + "://" + strings.ToLower(host), strings.TrimRight(u.EscapedPath(), "/"), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

// parseCount refuses "1.000" and "1,000", each of which is 1 in some country.
func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number of 1 or more, in digits only, such as 1000")
	}
	return n, nil
}

func parseLevel(text string) (slog.Level, error) {
	switch strings.ToLower(text) {
	case "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warn", "warning":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return 0, errors.New("want debug, info, warn or error")
}

func parseLogFormat(text string) (isJSON bool, err error) {
	isJSON = strings.EqualFold(text, "json")
	if !isJSON && !strings.EqualFold(text, "text") {
		err = errors.New("want text or json")
	}
	return isJSON, err
}
