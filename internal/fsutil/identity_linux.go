package fsutil

import (
	"io/fs"
	"syscall"
)

// Identity gives a file's change time, which no command can set, and its inode.
func Identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}
