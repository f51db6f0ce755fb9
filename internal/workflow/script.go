package workflow

import (
	"context"
	"embed"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/suggest"
	"belay/internal/text"
)

// Dir holds a project's workflows, from the repository's root.
const Dir = ".belay/workflows"

// BuiltIn is the origin of the workflows that come with belay.
const BuiltIn = "built-in"

//go:embed builtin js prompts templates
var files embed.FS

// Types declares the script API for editors.
//
//go:embed belay.d.ts
var Types string

// Script is a workflow's text.
type Script struct {
	Name   string `json:"name"`
	Origin string `json:"origin"` // BuiltIn, or the file's path: from the root for a project's, else as typed
	Source string `json:"source"`
}

// Entry is a workflow that can be run by name.
type Entry struct {
	Name        string `json:"name"`
	Origin      string `json:"origin"`
	Description string `json:"description"`
	Fault       string `json:"fault,omitempty"` // why it cannot be read
}

// Find loads a workflow by name, or by a path from the working directory.
// A project's workflow hides a built-in of the same name. root is "" outside a repository.
func Find(root, nameOrPath string) (Script, error) {
	if IsPath(nameOrPath) {
		return readScript(nameOrPath, nameOrPath)
	}
	all, err := catalog(root)
	if err != nil {
		return Script{}, err
	}
	name := strings.ToLower(strings.TrimSpace(nameOrPath))
	if origin, known := all[name]; known {
		return open(root, name, origin)
	}
	if info, err := os.Stat(nameOrPath); err == nil && !info.IsDir() {
		return readScript(nameOrPath, nameOrPath)
	}
	return Script{}, problem.New(problem.Usage, "there is no workflow named %.80q%s",
		nameOrPath, text.Line(suggest.Hint(name, slices.Sorted(maps.Keys(all))))).Then("belay workflow list")
}

// IsPath tells a script's path from a workflow's name.
func IsPath(nameOrPath string) bool {
	return strings.ContainsAny(nameOrPath, `/\`) || isScriptFile(nameOrPath)
}

// List describes the built-ins and the project's workflows, by name.
func List(root string) ([]Entry, error) {
	all, err := catalog(root)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry := Entry{Name: name, Origin: all[name]}
		script, err := open(root, name, entry.Origin)
		if err == nil {
			entry.Description, err = describe(context.Background(), script)
		}
		if err != nil {
			entry.Fault, _, _ = strings.Cut(err.Error(), "\n")
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// catalog gives each name's origin.
func catalog(root string) (map[string]string, error) {
	all := map[string]string{}
	builtIns, err := files.ReadDir("builtin")
	for _, file := range builtIns {
		all[nameOf(file.Name())] = BuiltIn
	}
	if err != nil || root == "" {
		return all, err
	}
	own, err := os.ReadDir(filepath.Join(root, Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Usage, "cannot list the project's workflows: %w", err)
	}
	for _, file := range own {
		if file.IsDir() || !isScriptFile(file.Name()) || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		name, origin := nameOf(file.Name()), Dir+"/"+file.Name()
		if other := all[name]; other != "" && other != BuiltIn {
			return nil, problem.New(problem.Usage, "%q and %q are both the workflow %q; rename one", other, origin, name)
		}
		all[name] = origin
	}
	return all, nil
}

func open(root, name, origin string) (Script, error) {
	if origin != BuiltIn {
		return readScript(filepath.Join(root, origin), origin)
	}
	source, err := files.ReadFile("builtin/" + name + ".js")
	return Script{Name: name, Origin: BuiltIn, Source: string(source)}, err
}

func readScript(path, origin string) (Script, error) {
	script := Script{Name: nameOf(filepath.Base(path)), Origin: origin}
	data, err := readAtMost(path, MaxScriptBytes+1)
	if len(data) > MaxScriptBytes {
		return Script{}, script.tooLarge()
	}
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return Script{}, problem.New(problem.Usage, "cannot read the workflow %s: %s",
			text.Line(origin), text.Line(err.Error())).Then("belay workflow list")
	}
	script.Source = normalizeSource(string(data))
	return script, nil
}

func readAtMost(path string, n int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, n))
}

func isScriptFile(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".js" || ext == ".mjs"
}

func nameOf(file string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSuffix(file, filepath.Ext(file))), ".workflow")
}

// displayName names the script in an error.
func (s Script) displayName() string {
	if s.Origin == "" || s.Origin == BuiltIn {
		return text.Line(s.Name)
	}
	return text.Line(s.Origin)
}

func (s Script) tooLarge() error {
	return problem.New(problem.Usage, "%s is larger than %d MiB; have agents read large data from the repository",
		s.displayName(), MaxScriptBytes>>20)
}
