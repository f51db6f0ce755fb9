//go:build !linux && !darwin

package fsutil

import "io/fs"

// Identity gives the time of the last write, since this system reports neither a change time nor an inode.
func Identity(info fs.FileInfo) (changed int64, inode uint64) { return info.ModTime().UnixNano(), 0 }
