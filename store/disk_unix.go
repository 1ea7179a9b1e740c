//go:build linux || darwin || freebsd

package store

import "syscall"

//nolint:gosec,unconvert // the types differ between systems
func diskSpace(folder string) (free, total int64, err error) {
	var stat syscall.Statfs_t
	err = syscall.Statfs(folder, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Blocks) * int64(stat.Bsize), err
}
