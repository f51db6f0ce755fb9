package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const (
	helpWidth = 80

	// everyDay is the group whose commands belay --help describes. It only names the others.
	everyDay = "Every day"
)

// setHelp gives every command its help page.
func setHelp(root *cobra.Command) {
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		page := commandHelp
		if cmd == root {
			page = rootHelp
		}
		fmt.Fprint(cmd.OutOrStdout(), page(cmd))
	})
}

// rootHelp fits on one screen of 24 lines.
func rootHelp(root *cobra.Command) string {
	var daily, others [][]string
	for _, group := range root.Groups() {
		var names []string
		for _, cmd := range root.Commands() {
			switch {
			case cmd.Hidden || cmd.GroupID != group.ID:
			case group.ID == everyDay:
				daily = append(daily, []string{cmd.Name(), cmd.Short})
			default:
				names = append(names, cmd.Name())
			}
		}
		if names != nil {
			others = append(others, []string{group.Title + ":", strings.Join(names, ", ")})
		}
	}
	return root.Long + "\n" + section(everyDay, indent(columns(daily))) + "\n" + columns(others) +
		"\nbelay help COMMAND explains one. Commands act on the latest run, or on the one\nwhose id you give. Most take --json and --yes.\n"
}

func commandHelp(cmd *cobra.Command) string {
	usage := cmd.UseLine() + "\n"
	var commands [][]string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			commands = append(commands, []string{sub.Name(), sub.Short})
		}
	}
	if commands != nil {
		usage += cmd.CommandPath() + " COMMAND\n"
	}
	return reflow(cmp.Or(cmd.Long, cmd.Short+".")) + "\n" +
		section("Usage", indent(usage)) +
		section("Examples", cmd.Example) +
		section("Commands", indent(columns(commands))) +
		section("Flags", cmd.LocalFlags().FlagUsagesWrapped(helpWidth))
}

// section is empty if its body is.
func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n" + title + ":\n" + strings.TrimSuffix(body, "\n") + "\n"
}

func indent(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString("  " + line)
	}
	return out.String()
}

// reflow fills each paragraph's lines, and breaks them only at spaces, so that a flag stays whole.
func reflow(s string) string {
	paragraphs := strings.Split(s, "\n\n")
	for i, paragraph := range paragraphs {
		var lines []string
		for word := range strings.FieldsSeq(paragraph) {
			if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= helpWidth {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
		paragraphs[i] = strings.Join(lines, "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}
