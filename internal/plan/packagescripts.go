package plan

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"
)

// maxWorkspaceDirs bounds the directories that are searched for workspace packages.
const maxWorkspaceDirs = 5000

type packageJSON struct {
	Scripts    map[string]string `json:"scripts"`
	Workspaces json.RawMessage   `json:"workspaces"`
}

// followPackageManager follows the package scripts that a command runs.
func (f scriptFinder) followPackageManager(program string, args []string) {
	switch program {
	case "npm", "pnpm", "yarn", "bun", "turbo", "lerna":
		f.followScriptCommand(program, args)
	case "node":
		if len(args) > 1 && args[0] == "--run" {
			f.packageScript(args[1], nil)
		}
	case "run-s", "run-p", "npm-run-all":
		for _, arg := range args {
			name, _, _ := strings.Cut(arg, " ")
			f.packageScript(name, nil)
		}
	case "concurrently":
		for _, arg := range args {
			if manager, name, _ := strings.Cut(arg, ":"); manager == "npm" || manager == "pnpm" || manager == "yarn" {
				f.packageScript(name, nil)
			} else {
				f.command(arg)
			}
		}
	}
}

func (f scriptFinder) followScriptCommand(program string, args []string) {
	var operands []string
	everyPackage := program == "lerna"
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		takeValue := func() string {
			if !joined && i+1 < len(args) {
				i++
				return args[i]
			}
			return value
		}
		switch {
		case option == "--" && program == "turbo":
			operands, i = append(operands, args[i:]...), len(args)
		case option == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case slices.Contains([]string{"--prefix", "-C", "--dir", "--cwd"}, option):
			f.dir = f.resolve(takeValue())
		case slices.Contains([]string{"--filter", "-F", "--workspace"}, option), option == "-w" && program == "npm", option == "workspace" && program == "yarn":
			everyPackage = true
			takeValue()
		case slices.Contains([]string{"-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces", "foreach"}, option):
			everyPackage = true
		case !strings.HasPrefix(option, "-"):
			operands = append(operands, args[i])
		}
	}
	if len(operands) > 0 && (operands[0] == "run" || operands[0] == "run-script") {
		operands = operands[1:]
	} else if program == "bun" && len(operands) > 0 && operands[0] == "test" {
		return // This is Bun's own test runner.
	}
	if len(operands) == 0 {
		return
	}
	name := operands[0]
	if name == "t" && program != "yarn" {
		name = "test"
	}
	if program == "turbo" {
		f.followTurbo(operands)
	} else if everyPackage {
		for _, dir := range f.workspaceDirs() {
			f.dir = dir
			f.packageScript(name, operands[1:])
		}
	} else if !f.packageScript(name, operands[1:]) && (program == "pnpm" || program == "yarn") && f.depth < maxShellDepth {
		f.depth++
		f.call(operands, "") // Both run a program when no script has its name.
	}
}

// followTurbo follows each task, which is a script's name or "package#script", in every package.
func (f scriptFinder) followTurbo(operands []string) {
	tasks, args, _ := cutTokens(operands, "--")
	for _, dir := range f.workspaceDirs() {
		f.dir = dir
		for _, task := range tasks {
			f.packageScript(task[strings.LastIndexByte(task, '#')+1:], args)
		}
	}
}

// nearestPackage reads the package.json of the current directory, or of the nearest one above it.
func (f scriptFinder) nearestPackage() (file string, manifest packageJSON) {
	for up := range strings.Count(f.dir, "/") + 2 {
		if file, content, ok := f.locate(strings.Repeat("../", up) + "package.json"); ok {
			_ = json.Unmarshal([]byte(strings.TrimPrefix(content, "\uFEFF")), &manifest) // What does not parse runs nothing.
			return file, manifest
		}
	}
	return "", manifest
}

// packageScript follows the scripts that a name or a pattern such as "test:*" selects, and reports whether there are any.
func (f scriptFinder) packageScript(name string, args []string) (found bool) {
	file, manifest := f.nearestPackage()
	f.dir, f.script = path.Dir(file), ""
	var extra string
	for _, arg := range args {
		quoted, _ := syntax.Quote(arg, syntax.LangBash) // A word that is not known is left out.
		extra += " " + quoted
	}
	for _, script := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		if matches, _ := path.Match(name, script); !matches && script != name {
			continue
		}
		found = true
		if f.firstVisit(file, script+extra) {
			f.findings.files = append(f.findings.files, file)
			f.command(manifest.Scripts["pre"+script])
			f.command(manifest.Scripts[script] + extra)
			f.command(manifest.Scripts["post"+script])
		}
	}
	return found
}

// workspaceDirs lists the workspace's packages. Filters are not applied, so it errs towards too many.
func (f scriptFinder) workspaceDirs() []string {
	file, manifest := f.nearestPackage()
	var declared struct{ Packages []string }
	if _, content, ok := f.locate("pnpm-workspace.yaml"); ok {
		_ = yaml.Unmarshal([]byte(content), &declared) // What does not parse declares nothing.
	} else if json.Unmarshal(manifest.Workspaces, &declared.Packages) != nil {
		_ = json.Unmarshal(manifest.Workspaces, &declared) // Yarn also takes an object.
	}
	if f.findings.base.Subdirs == nil {
		return nil
	}
	var dirs []string
	for _, glob := range declared.Packages {
		glob = path.Join(path.Dir(file), glob)
		top, _ := doublestar.SplitPattern(glob)
		if !doublestar.ValidatePattern(glob) || strings.HasPrefix(top, "..") {
			continue
		}
		queue := []string{top}
		for i := 0; i < len(queue) && i < maxWorkspaceDirs; i++ {
			dir := queue[i]
			if doublestar.MatchUnvalidated(glob, dir) {
				if _, ok := readFile(f.findings.base, path.Join(dir, "package.json")); ok {
					dirs = append(dirs, dir)
				}
			}
			if dir != top && !strings.Contains(glob, "**") && strings.Count(dir, "/") >= strings.Count(glob, "/") {
				continue
			}
			for _, name := range f.findings.base.Subdirs(dir) {
				if name != "node_modules" && name != ".git" {
					queue = append(queue, path.Join(dir, name))
				}
			}
		}
	}
	return distinct(dirs)
}
