package card

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSafeName(t *testing.T) {
	for name, want := range map[string]string{
		"résumé 2.pdf":                      "résumé 2.pdf",
		"../../etc/passwd":                  "passwd",
		`C:\Users\a\b.txt`:                  "b.txt",
		"logs/":                             "logs",
		".\u200B.env":                       "env",
		"-rf":                               "rf",
		"photo\u202Egnp.exe":                "photognp.exe",
		"a\r\n\"b\":c\xff.txt. ":            "a_b__c_.txt",
		"NUL.txt":                           "_NUL.txt",
		"":                                  "file",
		"..":                                "file",
		strings.Repeat("é", 80) + ".tar.gz": strings.Repeat("é", 46) + ".tar.gz",
		"a." + strings.Repeat("b", 200):     "a." + strings.Repeat("b", 98),
	} {
		if got := SafeName(name); got != want {
			t.Errorf("SafeName(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzSafeName(f *testing.F) {
	f.Add("../con." + strings.Repeat("é", 60) + ".tar.gz")
	f.Fuzz(func(t *testing.T, name string) {
		got := SafeName(name)
		if !filepath.IsLocal(got) || got[0] == '.' || len(got) > 100 || !utf8.ValidString(got) || strings.ContainsAny(got, "/\\\x00\n") || SafeName(got) != got {
			t.Fatalf("SafeName(%q) = %q", name, got)
		}
	})
}
