package plugin

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"mvdan.cc/sh/v3/syntax"

	"belay"
	"belay/internal/install"
)

const (
	source = "plugins/belay"
	// Codex prefixes a skill inside a plugin with the plugin's name, even
	// through a link, so a bare $prewalk needs a copy outside it.
	prewalk = "skills/prewalk"
)

// files is a marketplace's content, by path.
type files map[string][]byte

// render fits the embedded marketplace to this machine: Codex starts program,
// whatever its PATH, and passes on the variables in forward too.
func render(program string, forward []string) (files, error) {
	all := files{}
	err := fs.WalkDir(belay.Marketplace, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path], err = belay.Marketplace.ReadFile(path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	word, err := shellWord(program)
	if err != nil {
		return nil, err
	}
	all[prewalk+"/SKILL.md"] = all[source+"/"+prewalk+"/SKILL.md"]
	all.replace("hooks/hooks.json", `"belay hook"`, quote(word+" hook"))
	all.replace(".mcp.json", `"command": "belay"`, `"command": `+quote(program))
	for _, name := range slices.Sorted(slices.Values(forward)) {
		if name != "" && !strings.ContainsAny(name, "*?[") && !bytes.Contains(all[source+"/.mcp.json"], []byte(quote(name))) {
			all.replace(".mcp.json", `"env_vars": [`, `"env_vars": [`+quote(name)+",")
		}
	}
	var manifest struct{ Version string }
	if err := json.Unmarshal(all[source+"/.codex-plugin/plugin.json"], &manifest); err != nil {
		return nil, err
	}
	all.replace(".codex-plugin/plugin.json", quote(manifest.Version), quote(install.Version))
	return all, nil
}

func (f files) replace(name, old, with string) {
	f[source+"/"+name] = bytes.ReplaceAll(f[source+"/"+name], []byte(old), []byte(with))
}

func quote(s string) string {
	data, _ := json.Marshal(s) // a string always encodes
	return string(data)
}

func shellWord(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return `"` + path + `"`, nil
	}
	return syntax.Quote(path, syntax.LangPOSIX)
}

// write makes dir hold these files, and no skill of an earlier version.
func (f files) write(dir string) error {
	if err := os.RemoveAll(filepath.Join(dir, source)); err != nil {
		return err
	}
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := maybe.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// areIn reports whether dir holds these files.
func (f files) areIn(dir string) bool {
	for name, content := range f {
		if found, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(found, content) {
			return false
		}
	}
	return true
}
