package textenc

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyAMarkChangesTheBytes(t *testing.T) {
	for in, want := range map[string]string{
		"":                         "",
		"a":                        "a",
		"Grün\r\n":                 "Grün\r\n",
		"\ufeff":                   "",
		"\ufeffGrün":               "Grün",
		"\xff\xfeG\x00\xfc\x00":    "Gü",
		"\xfe\xff\x00G\x00\xfc":    "Gü",
		"\xff\xfe\x3d\xd8\x00\xde": "😀",
		"\xff\xfeG\x00n":           "G\ufffd",
		"caf\xe9":                  "caf\xe9",
		"\ufeffcaf\xe9":            "caf\xe9",
		"G\x00n\x00":               "G\x00n\x00",
	} {
		if got := Decode([]byte(in)); string(got) != want {
			t.Errorf("Decode(%q) = %q, want %q", in, got, want)
		}
		got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(in))))
		if err != nil || string(got) != want {
			t.Errorf("reading %q gave %q, %v, want %q", in, got, err, want)
		}
	}
}
