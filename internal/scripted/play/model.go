package play

import (
	"strconv"
	"strings"
	"time"

	"belay/internal/scripted"
)

// Reply is the play as a script for scripted.Start.
func (p *Play) Reply(r scripted.Request) scripted.Reply {
	move, usage := p.Next(Request{Thread: r.Thread, Turn: r.TurnID, Instructions: r.Instructions, Prompt: r.Prompt, Schema: r.Schema})
	answer := reply(move).Quota(move.Quota)
	if !usage {
		return answer.NoUsage()
	}
	return answer
}

// File splits the text of a patch line.
func (a Action) File() (path, content string) {
	path, content, _ = strings.Cut(a.Text, " ")
	return path, strings.ReplaceAll(content, `\n`, "\n")
}

func reply(a Action) scripted.Reply {
	switch a.Verb {
	case "sh":
		return scripted.Shell(a.Text)
	case "patch":
		return scripted.Patch(a.File())
	case "todo":
		return scripted.Todo(strings.Split(a.Text, ", ")...)
	case "hang":
		return scripted.Hang()
	case "fail":
		return failure(a.Text)
	}
	return scripted.Say(a.Text)
}

func failure(spec string) scripted.Reply {
	switch kind, seconds, _ := strings.Cut(spec, " "); kind {
	case "overloaded":
		return scripted.Overloaded()
	case "rate":
		return scripted.RateLimited()
	case "limit":
		n, err := strconv.Atoi(seconds)
		if err != nil {
			n = 3600
		}
		return scripted.UsageLimit(time.Now().Add(time.Duration(n) * time.Second))
	case "login":
		return scripted.Unauthorized()
	case "context":
		return scripted.ContextFull()
	case "request":
		return scripted.BadRequest()
	}
	return scripted.ServerError()
}
