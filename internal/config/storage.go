package config

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

const defaultStorage = 1 << 30

// Storage returns the most bytes that one agent may have stored.
func (c Config) Storage() int64 {
	return cmp.Or(c.StorageLimit, defaultStorage)
}

// ambiguousNumber finds "1,5" and "1.500", which mean different things in different countries.
var ambiguousNumber = regexp.MustCompile(`,|^[1-9]\d{0,2}\.\d{3}(\D|$)`)

// parseSize reads 1GiB, "500 MB", 1.5g or a number of bytes. It refuses less than a
// kibibyte, since "500" was surely meant as megabytes.
func parseSize(text string) (int64, error) {
	text = strings.ReplaceAll(text, "_", "")
	if ambiguousNumber.MatchString(text) {
		return 0, errors.New(`want a size with no separator of thousands, such as "1500 MB" or "1.5 GB"`)
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1<<10 || size > math.MaxInt64/2 {
		return 0, errors.New(`want a size of 1 KiB or more, such as "1GiB" or "500 MB"; a plain number is bytes`)
	}
	return int64(size), nil
}
