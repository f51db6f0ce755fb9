package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"belay/internal/scripted"
	"belay/internal/scripted/play"
)

// The model recognizes its tasks by these texts, whoever words the rest of the prompt.
const (
	writeTask = "Write good to "
	passLine  = "Decision: PASS"
	agentTask = "Do task "
)

// solve is the script that every contender gets. A worker applies one patch and
// ends, a reviewer passes at once, and an agent runs one command and answers.
func solve(r scripted.Request) scripted.Reply {
	switch {
	case play.Role(r.Instructions) == "reviewer":
		passing, _ := play.Parse("", "") // an empty play is valid, and passes every review
		return passing.Reply(r)
	case strings.Contains(r.Prompt, passLine):
		return scripted.Say(passLine)
	case strings.Contains(r.Prompt, agentTask):
		return answer(r, "answer-"+wordAfter(r.Prompt, agentTask))
	}
	return edit(r, wordAfter(r.Prompt, writeTask), "good")
}

// unseen follows an answer that the agent's command did not print.
const unseen = " unseen"

// answer has a command print the text, and then gives it.
func answer(r scripted.Request, text string) scripted.Reply {
	switch {
	case r.Step == 0:
		return scripted.Shell("echo " + text)
	case !strings.Contains(r.Output, text):
		fmt.Fprintf(os.Stderr, "bench: in place of %s, Codex gave the model %q\n", text, r.Output)
		text += unseen
	}
	return scripted.Say(fmt.Sprintf(findings, text))
}

const findings = `{"findings":[{"verdict":"confirmed","severity":"low","summary":%q,"evidence":["The command printed it."],` +
	`"confidence":1,"repro":"Run the command.","details":"None."}]}`

func edit(r scripted.Request, path, content string) scripted.Reply {
	return r.Steps(scripted.Patch(path, content), scripted.Say("Done."))
}

func isReview(r scripted.Request) bool {
	return play.Role(r.Instructions) == "reviewer" || strings.Contains(r.Prompt, passLine)
}

// delayed is solve with latency at the start of each turn.
func delayed(latency time.Duration) script {
	return func(r scripted.Request) scripted.Reply {
		if r.Step == 0 {
			return solve(r).After(latency)
		}
		return solve(r)
	}
}

func wordAfter(s, marker string) string {
	_, rest, _ := strings.Cut(s, marker)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
