//go:build !unix

package pgtest

import (
	"errors"
	"syscall"
)

func runnable() error { return errors.New("the tests start it only on Unix") }

func unprivileged(string) (*syscall.SysProcAttr, error) { return nil, runnable() }
