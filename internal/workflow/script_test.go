package workflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSaveListFind(t *testing.T) {
	root := t.TempDir()
	script := inline("export const meta = {description: 'Mine: \"all\"\\n---'}\nreturn args.a.b")
	for range 2 {
		paths, err := Save(root, "nightly", script)
		same(t, err, "<nil>")
		same(t, paths, "[.belay/workflows/nightly.js .agents/skills/nightly/SKILL.md]")
	}
	skill, _ := os.ReadFile(filepath.Join(root, ".agents/skills/nightly/SKILL.md"))
	if strings.Count(string(skill), "\n---") != 1 || !strings.Contains(string(skill), "belay workflow run nightly") {
		t.Errorf("skill:\n%s", skill)
	}
	_, err := Save(root, "nightly", inline("return 2"))
	mentions(t, err, "already exists")
	_, err = Save(root, "../up", script)
	mentions(t, err, "cannot name a workflow")

	same(t, os.WriteFile(filepath.Join(root, Dir, "Broken.workflow.JS"), []byte("\xff\xfe(\x00"), 0o600), "<nil>")
	entries, err := List(root)
	same(t, err, "<nil>")
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
		if (e.Fault != "") != (e.Name == "broken") || e.Fault+e.Description == "" {
			t.Errorf("%+v", e)
		}
	}
	same(t, names, "[broken bug-sweep bug-sweep-deep fix-sweep nightly release-diff-review security-auth-review]")

	for _, name := range []string{"Nightly", filepath.Join(root, Dir, "nightly.js")} {
		found, err := Find(root, name)
		same(t, err, "<nil>")
		same(t, found.Name+found.Source, "nightly"+script.Source)
	}
	_, err = Find(root, "bug-swep")
	mentions(t, err, `did you mean "bug-sweep"?`)
	_, err = Find(root, "gone.js")
	mentions(t, err, "cannot read the workflow gone.js")
}

func TestSaveFollowsNoLinkOut(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	same(t, os.Symlink(outside, filepath.Join(root, ".agents")), "<nil>")
	_, err := Save(root, "nightly", inline("return 1"))
	mentions(t, err, "cannot save")
	left, _ := os.ReadDir(outside)
	same(t, len(left), "0")
}
