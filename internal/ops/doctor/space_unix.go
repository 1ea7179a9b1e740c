//go:build linux || darwin || freebsd

package doctor

import "syscall"

func freeSpace(path string) (uint64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(path, &stat)
	return uint64(stat.Bavail) * uint64(stat.Bsize), err //nolint:gosec,unconvert // the types differ between systems
}
