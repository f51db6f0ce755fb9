//go:build linux || darwin

package doctor

import "syscall"

func freeSpace(dir string) (bytes int64, known bool) {
	var fs syscall.Statfs_t
	err := syscall.Statfs(dir, &fs)
	return int64(fs.Bavail * uint64(fs.Bsize)), err == nil
}
