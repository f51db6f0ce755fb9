package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/view"
)

const eventsUsage = "print events as JSON Lines, and then the status"

// driving is the flags of the commands that carry a run on.
type driving struct {
	engine.Order
	watch  bool
	report reportOptions
}

func (a *app) drivingFlags(cmd *cobra.Command, d *driving) *cobra.Command {
	a.progressFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&d.Detach, "detach", false, "work in the background")
	f.BoolVar(&d.watch, "watch", false, "work in the background, and open the dashboard")
	f.BoolVar(&d.DryRun, "dry-run", false, "show the plan, and do no work")
	f.BoolVar(&d.Bounds.Merge, "merge", false, "fast-forward your branch at the end")
	f.BoolVar(&d.Bounds.Wait, "wait", false, "wait through a usage limit or an outage, as a detached run does")
	f.Func("max-quota", "pause once this `percent` of your Codex plan's allowance is used", func(s string) (err error) {
		d.Bounds.MaxQuota, err = strconv.Atoi(strings.TrimSuffix(s, "%"))
		if err != nil || d.Bounds.MaxQuota < 1 || d.Bounds.MaxQuota > 100 {
			return errors.New("give a whole percentage, from 1 to 100")
		}
		return nil
	})
	f.Func("steps", "pause after `N` more gates", atLeast(1, func(n int) { d.Bounds.Steps = n }))
	f.StringVar(&d.Bounds.Until, "until", "", "pause once this `step` is gated")
	f.Func("parallel", "at most `N` steps, or a workflow's agents, at once", atLeast(1, func(n int) { d.Bounds.Parallel = n }))
	f.Func("jobs", "at most `N` checks at once (default: --parallel)", atLeast(1, func(n int) { d.Bounds.Jobs = n }))
	termFlags(cmd, &d.Terms)
	return cmd
}

// progressFlags are those of every command that shows a run's progress.
func (a *app) progressFlags(cmd *cobra.Command) *cobra.Command {
	f := a.yesFlag(cmd).Flags()
	f.SortFlags = false
	f.BoolVar(&a.json, "json", false, eventsUsage)
	f.BoolVarP(&a.live.Quiet, "quiet", "q", false, "print no progress")
	f.BoolVarP(&a.live.Verbose, "verbose", "v", false, "also print what each agent does")
	return cmd
}

// narrate prints the engine's updates as they come.
func (a *app) narrate(e *engine.Engine) {
	a.live.JSON, e.Observe = a.json, a.live.Observe
	// The run goes on if its reader leaves, as head does. Ignoring the signal would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

func (d *driving) order() engine.Order {
	o := d.Order
	o.Detach = o.Detach || d.watch
	return o
}

// start proposes a run, and carries it on.
func (a *app) start(ctx context.Context, e *engine.Engine, req proposal.Request, d *driving) error {
	req.Terms, req.Merge, req.Until = d.Terms, d.Bounds.Merge, d.Bounds.Until
	if err := proposal.VetBounds(d.Bounds); err != nil {
		return err
	}
	order := d.order()
	if d.DryRun {
		r, err := a.withCheck(ctx, req, e.Preview)
		if err != nil {
			return err
		}
		if !r.Contract.Unplanned() {
			return a.showPlan(r)
		}
		order = engine.Order{Bounds: run.Bounds{Only: run.Plan}} // planning is paid for, so the plan is kept
	}
	a.narrate(e)
	r, err := a.withCheck(ctx, req, e.Propose)
	if err != nil {
		return err
	}
	return a.conclude(ctx, e, r, d, e.Start(ctx, r, order))
}

// withCheck asks for a check if a request turns out to need one.
func (a *app) withCheck(ctx context.Context, req proposal.Request, propose func(context.Context, proposal.Request) (*run.Run, error)) (*run.Run, error) {
	r, err := propose(ctx, req)
	missing, ok := errors.AsType[*proposal.NoCheckError](err)
	if !ok || !a.interactive || a.yes {
		return r, err
	}
	checks, accepted, askErr := a.askForCheck(ctx, missing.Suggested)
	switch {
	case askErr != nil || len(checks) == 0:
		return nil, errors.Join(askErr, err)
	case accepted:
		a.engine.Settings.Checks = checks // they run from the root
	default:
		req.Checks = checks
	}
	return propose(ctx, req)
}

// conclude reports how a run was left, and passes the command's error on.
func (a *app) conclude(ctx context.Context, e *engine.Engine, r *run.Run, d *driving, err error) error {
	if r != nil && a.interactive && !a.yes && !a.json && !d.DryRun {
		r, err = a.answerAndResume(ctx, e, r, engine.Order{Bounds: d.Bounds}, err)
	}
	e.Flush()
	a.live.Close()
	if r == nil {
		return err
	}
	if err == nil && d.DryRun && !a.json && a.live.MarkPlanShown(r) {
		fmt.Fprint(a.out, view.Plan(r, a.style))
	}
	if err == nil && d.watch && !d.DryRun {
		return a.watch(ctx, e, r.ID)
	}
	if a.json {
		if r.Returned != nil && d.report.file != "" {
			err = errors.Join(err, a.printResult(r, d.report))
		}
		return errors.Join(err, json.NewEncoder(a.out).Encode(view.LastLine(a.view(r))))
	}
	unanswered, asked := errors.AsType[*consent.UnansweredError](err)
	if asked && unanswered.Question.Plan != nil && a.live.MarkPlanShown(r) {
		fmt.Fprint(a.out, view.Plan(r, a.style))
	}
	if r.Returned != nil && !d.DryRun {
		err = errors.Join(err, a.printResult(r, d.report))
	}
	refused := err != nil && (problem.KindOf(err) == problem.Usage || errors.Is(err, runstore.ErrDriven) || asked && !r.Passed())
	switch {
	case refused:
	case d.DryRun && err == nil && a.live.Seen() == 0 && !a.live.Quiet:
		fmt.Fprintln(a.live.Out, "\nThis was a dry run: nothing was changed.")
	case a.live.Quiet:
		fmt.Fprintln(a.live.Out, strings.TrimSpace(r.ID+" "+string(r.Summary().State)+" "+r.Branch))
	default:
		fmt.Fprint(a.live.Out, view.Conclusion(a.view(r), a.style, err != nil))
	}
	return err
}

// resuming completes a command that does something to a run, and may then drive it.
func (a *app) resuming(cmd *cobra.Command, d *driving, do func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error)) *cobra.Command {
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		if !d.DryRun {
			a.narrate(e)
		}
		r, err := do(ctx, e, name)
		return a.conclude(ctx, e, r, d, err)
	})
}

// recording completes a command that only journals something, and then says where the run stands.
func (a *app) recording(cmd *cobra.Command, do func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error)) *cobra.Command {
	return a.onRun(a.jsonFlag(a.yesFlag(cmd)), func(ctx context.Context, e *engine.Engine, name string) error {
		r, err := do(ctx, e, name)
		if unanswered, ok := errors.AsType[*consent.UnansweredError](err); ok && unanswered.Question.Plan != nil && !a.json {
			fmt.Fprint(a.out, view.Plan(unanswered.Question.Plan, a.style))
		}
		if err != nil {
			return err
		}
		return a.showStatus(r)
	})
}

func (a *app) detachedCommand() *cobra.Command {
	return a.onRun(&cobra.Command{Use: engine.DriveCommand + " RUN", Hidden: true},
		func(ctx context.Context, e *engine.Engine, id string) error { return e.TakeOver(ctx, id) })
}
