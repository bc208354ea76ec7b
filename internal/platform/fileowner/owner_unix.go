//go:build unix

package fileowner

import "syscall"

func getOwner(path string) (owner, bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return owner{int(stat.Uid), int(stat.Gid)}, err == nil
}
