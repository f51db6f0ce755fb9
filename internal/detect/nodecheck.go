package detect

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// nodeCheck proposes the root's test script, or else those of the workspace's packages, or else a script such as test:unit.
func nodeCheck(f Files) string {
	p := readPackage(f)
	manager, _ := p.manager(f)
	switch {
	case p.hasTests() && manager == "bun":
		return "bun run test" // `bun test` is Bun's own runner
	case p.hasTests():
		return manager + " test"
	}
	if command := workspaceCheck(f, manager); command != "" {
		return command
	}
	if script := p.otherTestScript(); script != "" {
		return manager + " run " + quote(script)
	}
	return ""
}

func (p packageJSON) hasTests() bool {
	return p.Scripts["test"] != "" && !strings.Contains(p.Scripts["test"], "no test specified")
}

// otherTestScript picks among the scripts named test:…, but for those that wait for a person or rewrite files.
func (p packageJSON) otherTestScript() string {
	var first string
	for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
		words := strings.FieldsFunc(name, func(r rune) bool { return r == ':' || r == '-' })
		if len(words) < 2 || words[0] != "test" || slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains([]string{"watch", "dev", "debug", "ui", "update", "fix"}, word)
		}) {
			continue
		}
		if len(words) == 2 && (words[1] == "ci" || words[1] == "unit") {
			return name
		}
		if first == "" {
			first = name
		}
	}
	return first
}

// workspaceCheck runs the test script of each package that has one. Turborepo comes first, since it builds what the tests need.
func workspaceCheck(f Files, manager string) string {
	members := memberDirs(f, nodeMembers(f))
	tested := slices.DeleteFunc(members, func(dir string) bool { return !readPackage(f.in(dir)).hasTests() })
	if len(tested) == 0 {
		return ""
	}
	var turbo struct{ Tasks, Pipeline map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(f.text("turbo.json")), &turbo) // nothing is proposed for what does not parse
	switch {
	case turbo.Tasks["test"] != nil || turbo.Pipeline["test"] != nil:
		return map[string]string{"npm": "npx", "pnpm": "pnpm", "yarn": "yarn", "bun": "bun run"}[manager] + " turbo run test"
	case manager == "npm":
		return "npm test --workspaces --if-present"
	case manager == "pnpm":
		return "pnpm -r test"
	case manager == "bun":
		return "bun run --filter '*' test"
	case isYarnBerry(f) && !strings.HasPrefix(readPackage(f).Manager, "yarn@2.") && !strings.HasPrefix(readPackage(f).Manager, "yarn@3."):
		return "yarn workspaces foreach -A run test"
	}
	// Before version 4, Yarn has no command of its own that skips a package without the script.
	for i, dir := range tested {
		tested[i] = "yarn --cwd " + quote(dir) + " test"
	}
	return strings.Join(tested, " && ")
}
