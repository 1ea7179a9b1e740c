package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/textenc"
)

const maxStdin = 1 << 20

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, path, limit)
}

func readAtMost(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return data, err
}

// interruptibly runs a read that cannot be cancelled, and abandons it if ctx ends.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var zero T
		return zero, exitInterrupted
	}
}

// textOrStdin returns its argument or, for "-", the text on stdin.
func (a *app) textOrStdin(ctx context.Context, text string) (string, error) {
	if text != "-" {
		return text, nil
	}
	data, err := interruptibly(ctx, func() ([]byte, error) {
		return readAtMost(textenc.NewReader(a.stdin), "stdin", maxStdin)
	})
	if err == nil && !utf8.Valid(data) {
		err = errors.New("stdin is not UTF-8 text; convert it, or send it as a file with `gateway ask --attach`")
	}
	return strings.TrimRight(string(data), "\r\n"), err
}

// readSecret reads one secret: unseen from a terminal, or else as the next line that is piped in.
func (a *app) readSecret(ctx context.Context, piped *bufio.Reader, prompt string) (string, error) {
	fd := int(a.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return interruptibly(ctx, func() (string, error) { return nextSecret(piped) })
	}
	fmt.Fprint(a.stderr, prompt)
	defer fmt.Fprintln(a.stderr)
	// An abandoned read would leave the terminal without echo.
	defer term.Restore(fd, state) //nolint:errcheck // there is nothing more to try
	typed, err := interruptibly(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	return config.CleanSecret(string(typed)), err
}

func nextSecret(lines *bufio.Reader) (string, error) {
	for {
		line, err := lines.ReadString('\n')
		if secret := config.CleanSecret(line); secret != "" || errors.Is(err, io.EOF) {
			return secret, nil
		} else if err != nil {
			return "", err
		}
	}
}

// readText reads a file, or stdin for "-", as editors and shells save text.
func (a *app) readText(ctx context.Context, path string) ([]byte, error) {
	data, err := interruptibly(ctx, func() ([]byte, error) {
		if path == "-" {
			return readAtMost(a.stdin, "stdin", maxStdin)
		}
		return readFile(path, maxStdin)
	})
	return textenc.Decode(data), err
}
