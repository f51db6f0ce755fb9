package sandbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// largestRecord bounds the files that RemoveLogins reads. A larger one is a package, and no record of a request.
const largestRecord = 16 << 20

// RemoveLogins deletes each file in which commands have written a login of the
// user's to ~/.cache. Package managers keep no token that they send in a header,
// but npm records a registry's whole URL, with any login in it.
func (p Policy) RemoveLogins() error {
	logins := urlLogins()
	if len(logins) == 0 {
		return nil
	}
	err := filepath.WalkDir(p.cacheDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() > largestRecord {
			return err
		}
		data, err := os.ReadFile(path)
		if slices.ContainsFunc(logins, func(login string) bool { return bytes.Contains(data, []byte(login)) }) {
			return os.Remove(path)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot take registry logins out of the cache: %w", err)
	}
	return nil
}

// urlLogins lists the logins in the URLs of the user's registries, each as "://user:password@".
func urlLogins() []string {
	settings := slices.Collect(maps.Values(registryFiles(true)))
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); isRegistryVariable(name) {
			settings = append(settings, value)
		}
	}
	text := strings.Join(settings, "\n")
	logins := urlLogin().FindAllString(text+"\n"+os.ExpandEnv(text), -1) // A login may be given as ${NAME}.
	// In ssh://git@host, git is only a user's name, and packages name it too.
	return slices.DeleteFunc(logins, func(login string) bool { return login == "://git@" })
}
