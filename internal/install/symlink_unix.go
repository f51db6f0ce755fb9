//go:build !windows

package install

import "github.com/google/renameio/v2"

func replaceSymlink(target, link string) error { return renameio.Symlink(target, link) }
