package driver

import (
	"fmt"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
)

// quotaStep is how many points past the present use the advice moves --max-quota.
const quotaStep = 10

// enforceQuota pauses the run once the plan's allowance is used up to --max-quota.
// A turn that is ending has already used the allowance for its answer, and is left to finish.
func (d *Driver) enforceQuota(used agent.Allowance) {
	limit := d.bounds.MaxQuota
	if limit == 0 || used.Percent < limit {
		return
	}
	resets, next := "", d.command("resume")
	if !used.ResetsAt.IsZero() {
		resets = "; it resets at " + used.ResetsAt.Local().Format(time.DateTime+" MST")
	}
	if more := used.Percent + quotaStep; more < 100 {
		next += fmt.Sprint(" --max-quota ", more)
	}
	stop := problem.New(problem.Paused, "%s, and --max-quota is %d%s", used, limit, resets).Then(next)
	d.Halt(stop)
	d.control.interruptWhere(func(_ run.Role, ending bool) error {
		if ending {
			return nil
		}
		return stop
	})
}
