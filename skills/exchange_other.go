//go:build !linux && !darwin

package skills

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
