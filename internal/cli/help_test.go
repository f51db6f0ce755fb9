package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func help(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := Root()
	root.SetOut(&out)
	root.SetArgs(append(args, "--help"))
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRootHelpNamesEveryCommandOnOneScreen(t *testing.T) {
	page := help(t)
	if lines := strings.Count(page, "\n"); lines > 23 {
		t.Errorf("the help has %d lines:\n%s", lines, page)
	}
	for _, cmd := range Root().Commands() {
		listed := regexp.MustCompile(`(?m)^  ` + cmd.Name() + `  |(  |, )` + cmd.Name() + `(,|$)`).MatchString(page)
		if listed == cmd.Hidden {
			t.Errorf("%s: hidden is %v, and listed is %v", cmd.Name(), cmd.Hidden, listed)
		}
	}
}

// Examples are left whole, so that they can be pasted.
func TestHelpFitsItsWidth(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		page := help(t, strings.Fields(cmd.CommandPath())[1:]...)
		for line := range strings.SplitSeq(strings.Replace(page, cmd.Example, "", 1), "\n") {
			if len(line) > helpWidth {
				t.Errorf("%s has a line of %d columns: %s", cmd.CommandPath(), len(line), line)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(Root())
}
