//go:build !linux

package cleanroom

// watchOpens sees nothing on this system, so setup runs again for every tree.
func watchOpens(string, []string, func(dir, file string)) (stop func() (complete bool)) {
	return func() bool { return false }
}
