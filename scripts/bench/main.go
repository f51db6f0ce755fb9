// Command bench measures belay beside plain Codex and its peers, on a scripted
// model, and prints Markdown. Run it with make bench. It needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type benchmark struct {
	name string
	run  func(*lab) error
}

var benchmarks = []benchmark{
	{"change", benchChange},
	{"patch", benchPatch},
	{"large", benchLarge},
	{"parallel", benchParallel},
	{"slow", benchSlow},
	{"shapes", benchShapes},
	{"steps", benchSteps},
	{"receipt", benchReceipt},
	{"handoff", benchHandoff},
	{"bytes", benchBytes},
	{"agents", benchAgents},
	{"declared", benchDeclared},
	{"crowd", benchCrowd},
	{"startup", benchStartup},
	{"mcp", benchMCP},
	{"watch", benchWatch},
	{"reads", benchReads},
	{"life", benchLife},
}

func main() {
	var o options
	flag.StringVar(&o.belay, "belay", "bin/belay", "the `binary` to measure")
	flag.StringVar(&o.before, "before", "", "the absolute path of an earlier `binary`, to measure beside it in slow")
	flag.StringVar(&o.tools, "tools", ".tools", "the `directory` where npm installed Codex")
	flag.StringVar(&o.cewp, "cewp", "", "a `checkout` of Codex-Engineering-Workflow-Pack")
	flag.StringVar(&o.workflows, "workflows", "", "a `checkout` of Codex-Workflows")
	flag.IntVar(&o.rounds, "rounds", 0, "timed rounds, in place of each benchmark's own `number`")
	flag.BoolVar(&o.quick, "quick", false, "try the benchmarks out: one round, at a tenth of each size")
	flag.BoolVar(&o.keep, "keep", false, "keep the repositories and homes, for profiling")
	only := flag.String("only", "", "benchmarks to run, as comma-separated `names`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runAll(ctx, o, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAll(ctx context.Context, o options, only string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	l, err := openLab(ctx, o)
	if err != nil {
		return err
	}
	defer l.close()
	if err := l.describe(); err != nil {
		return err
	}
	var failed []string
	for _, b := range chosen {
		fmt.Fprintf(os.Stderr, "bench: %s\n", b.name)
		start := time.Now()
		if err := b.run(l); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			l.section(b.name, "This benchmark failed, and has no figures.")
			fmt.Fprintln(os.Stderr, "bench:", err)
			failed = append(failed, b.name)
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %s\n", b.name, time.Since(start).Round(time.Second))
	}
	l.summarize()
	if len(failed) > 0 {
		return fmt.Errorf("these failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func choose(only string) ([]benchmark, error) {
	if only == "" {
		return benchmarks, nil
	}
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	var chosen []benchmark
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("no benchmark is named %q; there are: %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, benchmarks[i])
	}
	return chosen, nil
}
