package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/cli"
)

var (
	fenced  = regexp.MustCompile("(?ms)^```.*?^```")
	inline  = regexp.MustCompile("`[^`]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// A command starts a line of a block, or a code span. It ends where the span does, or where the shell's syntax takes over.
	command = regexp.MustCompile("(?m)(?:^|`)belay ([a-z][^`\n#|>;&]*)")
	quoted  = regexp.MustCompile(`"[^"]*"|'[^']*'`)
)

// pages reads the manual, the pages at the root, and the plugin's skills.
func pages(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "internal/agent/codex/README.md", "plugins/belay/skills/*/*.md"} {
		files, err := filepath.Glob(filepath.Join("../..", pattern))
		if err != nil || len(files) == 0 {
			t.Fatalf("%s matches nothing: %v", pattern, err)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all[file] = string(data)
		}
	}
	return all
}

// anchors are the names that GitHub gives to a page's headings.
func anchors(page string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		name := regexp.MustCompile(`[^a-z0-9_ -]`).ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for file, page := range all {
		prose := inline.ReplaceAllString(fenced.ReplaceAllString(page, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			path, anchor, _ := strings.Cut(match[1], "#")
			target := file
			if path != "" {
				target = filepath.Join(filepath.Dir(file), path)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to %s, which does not exist", file, match[1])
			}
		}
		if name, ok := strings.CutPrefix(file, "../../docs/"); ok && !strings.Contains(all["../../README.md"], "(docs/"+name+")") {
			t.Errorf("the README does not list docs/%s", name)
		}
	}
}

func TestDocumentedCommandsAndFlagsExist(t *testing.T) {
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for file, page := range pages(t) {
		code := strings.Join(append(fenced.FindAllString(page, -1), inline.FindAllString(fenced.ReplaceAllString(page, ""), -1)...), "\n")
		for _, match := range command.FindAllStringSubmatch(code, -1) {
			words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(quoted.ReplaceAllString(match[1], "TEXT")))
			cmd, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s: belay %s: %v", file, match[1], err)
				continue
			}
			for _, word := range words {
				if word == "--" {
					break
				}
				name, _, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
				if strings.HasPrefix(word, "--") && name != "help" && cmd.Flag(name) == nil {
					t.Errorf("%s: %s has no flag %s", file, cmd.CommandPath(), word)
				}
			}
		}
	}
}
