package acp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/fsutil"
	"belay/internal/sandbox"
)

// maxSettingsFile is the size of the largest file that is taken for settings or a login.
const maxSettingsFile = 4 << 20

var (
	// launchers run the agent that their first argument names.
	launchers = []string{"npx", "pnpx", "bunx", "uvx", "node", "bun", "deno", "python", "python3", "env"}

	// extensionDirs hold a user's additions to an agent, in a directory that also has its sessions.
	extensionDirs = []string{"agents", "commands", "extensions", "plugins", "prompts", "rules", "skills"}

	// historySigns mark the files in which agents keep conversations, also those of other projects.
	historySigns = []string{"history", ".jsonl", ".db", ".sqlite", ".log"}
)

// settingsNames gives the names under which an agent may keep its files: the
// program's own, and its first word. So claude-code-acp also has claude.
func settingsNames(command []string) []string {
	for _, arg := range command {
		name := filepath.Base(arg)
		if slices.Contains(launchers, name) || strings.HasPrefix(arg, "-") || strings.Contains(arg, "=") {
			continue
		}
		name, _, _ = strings.Cut(name, "@") // a package's version
		name = strings.TrimSuffix(name, filepath.Ext(name))
		first, _, _ := strings.Cut(name, "-")
		return slices.DeleteFunc(slices.Compact([]string{name, first}), func(name string) bool { return strings.Trim(name, ".") == "" })
	}
	return nil
}

// userFile is a file or directory of the user's that the agent needs.
type userFile struct {
	path   string // on the host
	inHome string // where the agent looks for it, relative to its HOME
	isDir  bool
}

// findUserFiles lists an agent's settings and login, and leaves out its history.
func findUserFiles(name string) []userFile {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	var files []userFile
	add := func(path, inHome string, takesDir bool) {
		info, err := os.Stat(path)
		isHistory := slices.ContainsFunc(historySigns, func(sign string) bool { return strings.Contains(filepath.Base(path), sign) })
		if err == nil && (info.IsDir() && takesDir || info.Mode().IsRegular() && info.Size() <= maxSettingsFile && !isHistory) {
			files = append(files, userFile{path, inHome, info.IsDir()})
		}
	}
	add(filepath.Join(home, "."+name+".json"), "."+name+".json", false)
	for _, root := range []struct{ variable, inHome, dir string }{
		{"XDG_CONFIG_HOME", ".config", name}, {"XDG_DATA_HOME", ".local/share", name}, {"XDG_STATE_HOME", ".local/state", name}, {"", "", "." + name},
	} {
		dir := filepath.Join(cmp.Or(os.Getenv(root.variable), filepath.Join(home, root.inHome)), root.dir)
		entries, _ := os.ReadDir(dir) // An agent has only some of these directories.
		for _, entry := range entries {
			takesDir := root.inHome == ".config" || slices.Contains(extensionDirs, entry.Name())
			add(filepath.Join(dir, entry.Name()), filepath.Join(root.inHome, root.dir, entry.Name()), takesDir)
		}
	}
	return files
}

// provideSettings puts the agent's settings and login into the sandbox's HOME,
// and returns the paths that the sandbox must show for that. Files are copied
// and directories are read-only, so that nothing an agent writes can reach a
// later agent or the user's own use of the program.
func provideSettings(spec agent.Spec, command []string) (readable []string, err error) {
	if spec.Confiner.Name() == sandbox.Off {
		return nil, nil // The agent has the user's own HOME.
	}
	for _, arg := range command[1:] {
		if info, err := os.Stat(arg); err == nil && filepath.IsAbs(arg) && info.Mode().IsRegular() {
			readable = append(readable, arg) // such as the script that an interpreter runs
		}
	}
	for _, name := range settingsNames(command) {
		for _, file := range findUserFiles(name) {
			named := spec.Sandbox
			named.Readable = []string{file.path}
			if !spec.Confiner.Reveals(named, file.path) {
				continue // The user has denied it.
			}
			if file.isDir {
				readable = append(readable, file.path)
			}
			if err := file.provide(spec); err != nil {
				return nil, fmt.Errorf("give the agent its settings in %s: %w", file.path, err)
			}
		}
	}
	return readable, nil
}

// provide copies a file into the sandbox's HOME, or links to a directory.
func (f userFile) provide(spec agent.Spec) error {
	if f.isDir && f.path == filepath.Join(spec.Confiner.Home(spec.Sandbox), f.inHome) {
		return nil // It is mounted where the agent looks.
	}
	// An earlier agent may have left links here, which belay must not follow.
	home := spec.Sandbox.HomeWrites()
	if err := fsutil.MakeDirs(home, filepath.Dir(f.inHome)); err != nil {
		return err
	}
	target := filepath.Join(home, f.inHome)
	if err := fsutil.RemoveAll(target); err != nil {
		return err
	}
	if f.isDir {
		return os.Symlink(f.path, target)
	}
	content, err := os.ReadFile(f.path)
	return errors.Join(err, os.WriteFile(target, content, 0o600))
}
