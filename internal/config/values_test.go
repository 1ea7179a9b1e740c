package config

import (
	"testing"
	"time"
)

func checkParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestDurations(t *testing.T) {
	checkParser(t, ParseDuration, map[string]time.Duration{
		"90s": 90 * time.Second, "90": 90 * time.Second, "0": 0, "0.5": 500 * time.Millisecond, "250ms": 250 * time.Millisecond,
		"1h30m": 90 * time.Minute, " 1h 30m\r": 90 * time.Minute, "1.5H": 90 * time.Minute,
		"2d": 48 * time.Hour, "1d12h": 36 * time.Hour, "2 days": 48 * time.Hour, "1w": 168 * time.Hour,
	}, "", "h", ".s", "-1s", "1h-1m", "1h30", "1,5h", "1.2.3s", "1y", "1e3", "106752d", "106751d 1d", "99999999999999999999")
}

func TestListenAddresses(t *testing.T) {
	checkParser(t, ParseListen, map[string]string{
		"8787": "127.0.0.1:8787", "0": "127.0.0.1:0", ":80": ":80", "localhost:0": "localhost:0", "[::1]:80": "[::1]:80",
	}, "", "localhost", "65536", ":-1", "a b:80", "::1:80", "http://localhost:80", "localhost:http")
}

func TestPublicURLIsAnOrigin(t *testing.T) {
	checkParser(t, ParsePublicURL, map[string]string{
		"HTTPS://Example.com:443/": "https://example.com", "http://[::1]:8787": "http://[::1]:8787",
		"http://example.com:443": "http://example.com:443", "https://bücher.example": "https://xn--bcher-kva.example",
	}, "", "example.com", "ftp://example.com", "https://", "https://example.com/x", "https://a:b@example.com", "https://example.com?x", "https://example.com:99999")
}

func TestPastedSecretsAreCleaned(t *testing.T) {
	for _, text := range []string{"1:a-b", " 1:a-b\r\n", "\uFEFF\"1:a-b\"", "“ 1:a-b ”\u00A0", "`1:a-b`\u200B", "'1:a-b'"} {
		if got := CleanSecret(text); got != "1:a-b" {
			t.Errorf("CleanSecret(%q) = %q", text, got)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1d 2.5h", "[::1]:80", "https://bücher.example:443/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, _ := ParseDuration(text); d < 0 {
			t.Fatalf("%q gives %v", text, d)
		}
		for _, parse := range []func(string) (string, error){ParseListen, ParsePublicURL} {
			if got, err := parse(text); err == nil {
				if again, err := parse(got); again != got || err != nil {
					t.Fatalf("%q gives %q and then %q, %v", text, got, again, err)
				}
			}
		}
	})
}
