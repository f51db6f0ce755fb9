package workflow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// Save keeps a script as a project workflow, with a Codex skill that runs it,
// and gives the two paths from the root. It never replaces a file that differs.
func Save(root, name string, script Script) ([]string, error) {
	if plain := text.Slug(name, 64); name == "" || plain != name {
		return nil, problem.New(problem.Usage,
			"%.80q cannot name a workflow: use up to 64 lower-case letters, digits and single dashes, as in nightly-audit", name)
	}
	description, err := describe(context.Background(), script)
	if err != nil {
		return nil, err
	}
	skill, err := skillFor(name, description)
	if err != nil {
		return nil, err
	}
	all, err := catalog(root)
	if err != nil {
		return nil, err
	}
	paths := []string{Dir + "/" + name + ".js", ".agents/skills/" + name + "/SKILL.md"}
	if origin := all[name]; origin != "" && origin != BuiltIn {
		paths[0] = origin
	}
	return paths, writeNew(root, paths, []string{script.Source, skill})
}

func skillFor(name, description string) (string, error) {
	template, err := files.ReadFile("templates/SKILL.md")
	summary := strings.TrimSpace("Run the belay workflow " + name + ". " + text.Clip(text.Line(description), 800))
	// YAML reads every escape that Go writes in a quoted string.
	return strings.NewReplacer("{{name}}", name, "{{quoted name}}", strconv.Quote(name),
		"{{description}}", strconv.Quote(summary)).Replace(string(template)), err
}

// writeNew writes nothing unless every path is free or already right. No link leads it out of root.
func writeNew(root string, paths, contents []string) error {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return problem.New(problem.Broken, "cannot save the workflow: %w", err)
	}
	defer dir.Close()
	missing := map[string]string{}
	for i, file := range paths {
		old, err := dir.ReadFile(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing[file] = contents[i]
		case err != nil:
			return problem.New(problem.Usage, "cannot save the workflow: %w", err)
		case normalizeSource(string(old)) != normalizeSource(contents[i]):
			return problem.New(problem.Usage, "%s already exists and differs; delete it, or choose another --name", text.Line(file))
		}
	}
	for file, content := range missing {
		if err := errors.Join(dir.MkdirAll(path.Dir(file), 0o777), dir.WriteFile(file, []byte(content), 0o666)); err != nil {
			return problem.New(problem.Broken, "cannot save the workflow: %w", err)
		}
	}
	return nil
}
