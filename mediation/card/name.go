package card

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	maxName      = 100
	maxExtension = 16
)

// windowsDevice matches the names that open a device, whatever their extension.
var windowsDevice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
})

// SafeName returns a file name that is safe on any system: without folders,
// invisible characters or a leading dot or dash, at most 100 bytes, with its
// extension kept, and never empty.
func SafeName(name string) string {
	name = strings.TrimRight(strings.ToValidUTF8(name, "_"), `/\`)
	name = strings.Map(func(r rune) rune {
		switch {
		case isInvisible(r):
			return -1
		case strings.ContainsRune(`<>:"|?*`, r):
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = limitName(strings.TrimLeft(name, ".- "))
	if windowsDevice().MatchString(name) {
		name = limitName("_" + name)
	}
	if name == "" {
		return "file"
	}
	return name
}

func limitName(name string) string {
	name = strings.TrimRight(name, ". ")
	if len(name) <= maxName {
		return name
	}
	extension := path.Ext(name)
	if stem := strings.TrimSuffix(name, extension); strings.HasSuffix(stem, ".tar") {
		extension = ".tar" + extension
	}
	if len(extension) > maxExtension {
		extension = ""
	}
	end := runeStart(name, maxName-len(extension))
	return strings.TrimRight(name[:end], ". ") + extension
}
