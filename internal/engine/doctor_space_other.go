//go:build !linux && !darwin

package engine

func freeSpace(string) (bytes int64, known bool) { return 0, false }
