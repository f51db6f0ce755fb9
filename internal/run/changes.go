package run

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"belay/internal/agent"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/text"
)

// ChangesFrom says how the contract differs from an earlier one, a line for each difference.
func (c Contract) ChangesFrom(old Contract) []string {
	lines := plan.Compare(old.Plan, c.Plan)
	note := func(name string, before, after []byte) {
		if string(before) != string(after) {
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", name, before, after))
		}
	}
	list := func(items []string) []byte { return fmt.Appendf(nil, "%q", items) }
	count := func(n int64) []byte { return []byte(strconv.FormatInt(n, 10)) }
	if old.Source != nil && c.Source != nil {
		note(c.Source.Path, []byte(text.Short(old.Source.SHA256)), []byte(text.Short(c.Source.SHA256)))
	}
	if old.Workflow != nil && c.Workflow != nil {
		note("script", []byte(text.Short(Digest(old.Workflow.Script))), []byte(text.Short(Digest(c.Workflow.Script))))
		note("scope", list(old.Workflow.Scope), list(c.Workflow.Scope))
	}
	note("setup", list(detect.Labels(old.Setup)), list(detect.Labels(c.Setup)))
	note("downloads", list(downloadLines(old.Downloads)), list(downloadLines(c.Downloads)))
	note("local dependencies", list(old.Dependencies), list(c.Dependencies))
	note("copy", list(old.Copy), list(c.Copy))
	note("protected", list(old.Protected), list(c.Protected))
	note("sensitive", list(old.Sensitive), list(c.Sensitive))
	note("sandbox", mustJSON(old.Sandbox), mustJSON(c.Sandbox))
	note("isolation", mustJSON(old.Isolation), mustJSON(c.Isolation))
	backend := func(name string, before, after agent.Info) {
		said := len(lines)
		note(name, []byte(before.Name), []byte(after.Name))
		note(name+"'s provider", []byte(before.Provider), []byte(after.Provider))
		note(name+"'s version", []byte(before.Version), []byte(after.Version))
		if len(lines) == said {
			note(name, mustJSON(before), mustJSON(after))
		}
	}
	backend("backend", old.Backend, c.Backend)
	backend("review backend", old.ReviewBackend, c.ReviewBackend)
	note("planner's model", mustJSON(old.Models.Planner), mustJSON(c.Models.Planner))
	note("worker's model", mustJSON(old.Models.Worker), mustJSON(c.Models.Worker))
	note("reviewer's model", mustJSON(old.Models.Reviewer), mustJSON(c.Models.Reviewer))
	note("agents' model", mustJSON(old.Models.Agent), mustJSON(c.Models.Agent))
	note("steps' models", mustJSON(old.StepModels), mustJSON(c.StepModels))
	note("model map", mustJSON(old.Choice.Map), mustJSON(c.Choice.Map))
	note("runners", []byte(old.Runners.String()), []byte(c.Runners.String()))
	note("tests", mustJSON(old.Tests), mustJSON(c.Tests))
	note("commits", mustJSON(old.Commits), mustJSON(c.Commits))
	note("rules", mustJSON(old.Rules), mustJSON(c.Rules))
	lines = append(lines, c.Agents.changesFrom(old.Agents)...)
	note("prewalk", mustJSON(old.Prewalk), mustJSON(c.Prewalk))
	note("prompt suffix", strconv.AppendQuote(nil, old.Suffix), strconv.AppendQuote(nil, c.Suffix))
	note("repairs per step", count(int64(old.Budget.Repairs)), count(int64(c.Budget.Repairs)))
	note("parallel steps", count(int64(old.Budget.Parallel)), count(int64(c.Budget.Parallel)))
	note("operations", count(int64(old.Budget.Ops)), count(int64(c.Budget.Ops)))
	tokens := func(b Budget) []byte {
		if b.Tokens == 0 {
			return []byte("no limit")
		}
		return count(b.Tokens)
	}
	note("tokens", tokens(old.Budget), tokens(c.Budget))
	note("active time", []byte(text.Duration(old.Budget.Time())), []byte(text.Duration(c.Budget.Time())))
	if len(lines) == 0 {
		return otherChanges(old, c)
	}
	return lines
}

// otherChanges names the parts that differ, for a change that has no wording of its own.
func otherChanges(old, c Contract) (lines []string) {
	before, after := reflect.ValueOf(old), reflect.ValueOf(c)
	for field := range before.Type().Fields() {
		was, is := mustJSON(before.FieldByIndex(field.Index).Interface()), mustJSON(after.FieldByIndex(field.Index).Interface())
		if string(was) != string(is) {
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", strings.ToLower(field.Name), text.Clip(string(was), 200), text.Clip(string(is), 200)))
		}
	}
	return lines
}

func downloadLines(downloads []detect.Download) []string {
	lines := make([]string, len(downloads))
	for i, d := range downloads {
		lines[i] = d.String()
	}
	return lines
}
