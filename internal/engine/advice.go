package engine

import (
	"strconv"

	"belay/internal/run"
	"belay/internal/text"
)

// command is what to type to give the order again. Its terms are in the contract by then.
func (o Order) command(id string) string {
	verb := "resume"
	switch only := o.Bounds.Only; only {
	case run.Check, run.Review:
		return "belay " + string(only) + " " + id
	case run.Land:
		verb = "finalize"
	}
	return "belay " + verb + " " + id + o.flags()
}

// flags keeps the order's bounds in advice, so that following it does no more than was asked.
func (o Order) flags() string {
	b := o.Bounds
	count := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	flags := text.Flag("--steps", count(b.Steps)) + text.Flag("--until", b.Until) + text.Flag("--parallel", count(b.Parallel)) + text.Flag("--jobs", count(b.Jobs))
	flags += text.Flag("--max-quota", count(b.MaxQuota))
	if b.Merge {
		flags += " --merge"
	}
	if b.Wait {
		flags += " --wait"
	}
	return flags
}
