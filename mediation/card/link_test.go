package card

import (
	"net/url"
	"strings"
	"testing"
)

func TestLinkShowsItsHost(t *testing.T) {
	for raw, want := range map[string]Link{
		"https://example.com/a%20b?q=é#f":  {"example.com", "https://example.com/a%20b?q=é#f"},
		"HTTP://Example.COM:8080":          {"example.com:8080", "http://example.com:8080"},
		"https://ex\u0430mple.com/x":       {"xn--exmple-4nf.com", "https://xn--exmple-4nf.com/x"},
		"https://ex%D0%B0mple.com":         {"xn--exmple-4nf.com", "https://xn--exmple-4nf.com"},
		"http://[::1]:80/":                 {"[::1]:80", "http://[::1]:80/"},
		"https://evil.example#@ok.example": {"evil.example", "https://evil.example#@ok.example"},
	} {
		if got, err := NewLink(raw); got != want || err != nil {
			t.Errorf("NewLink(%q) = %+v, %v; want %+v", raw, got, err, want)
		}
	}
}

func TestMisleadingLinksAreRefusedWithoutAnEcho(t *testing.T) {
	for _, raw := range []string{
		"", "example.com", "//example.com", "javascript:alert(1)", "ftp://example.com", "https:example.com", "https://:80",
		"https://ok.example@evil.example", "https://a:b@example.com", `https://evil.example\.ok.example`, "https://example.com/a b",
		"https://example.com/\u202E", "https://exa\tmple.com", "https://<example>.com", "https://ok.example\uFF0F.evil.example",
	} {
		if got, err := NewLink(raw); err == nil || strings.Contains(err.Error(), "example") {
			t.Errorf("NewLink(%q) = %+v, %v", raw, got, err)
		}
	}
}

func FuzzNewLink(f *testing.F) {
	f.Add("https://bücher.example:8/a?b#c")
	f.Add("http://[::1]/")
	f.Fuzz(func(t *testing.T, raw string) {
		link, err := NewLink(raw)
		if err != nil {
			return
		}
		if u, err := url.Parse(link.URL); err != nil || u.Host != link.Label || u.User != nil {
			t.Fatalf("%q gives %+v: %v", raw, link, err)
		}
	})
}
