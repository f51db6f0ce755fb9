package receipt

import (
	"slices"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/run"
	"belay/internal/text"
)

const sandboxOff = "The sandbox was off: commands ran with the user's own access."

// caveats says what weakens the evidence, under any contract that was ever approved.
func caveats(r *run.Run) []string {
	var all []string
	var proposed run.Contract
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Created:
			proposed = b.Contract
		case *run.Revised:
			proposed = b.Contract
		case *run.Approved:
			all = append(all, contractCaveats(proposed)...)
		case *run.Checked:
			if slices.ContainsFunc(b.Results, func(c run.CheckResult) bool { return !c.Sandboxed }) {
				all = append(all, sandboxOff)
			}
		case *run.Repaired:
			if len(b.Logs) > 0 {
				all = append(all, "Some logs were lost or changed, and no longer match their digests.")
			}
		}
	}
	if r.Returned != nil && len(r.Returned.Failed) > 0 {
		all = append(all, "The workflow is incomplete: it got no result from "+text.List(r.Returned.Failed, 5)+".")
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(all, contractCaveats(r.Contract)...), func(caveat string) bool {
		again := seen[caveat]
		seen[caveat] = true
		return again
	})
}

func contractCaveats(c run.Contract) []string {
	var all []string
	if c.Sandbox.Off {
		all = append(all, sandboxOff)
	}
	if len(c.Sandbox.Writable) > 0 {
		all = append(all, "Commands could also write to "+text.List(c.Sandbox.Writable, 5)+".")
	}
	if len(c.Sandbox.Readable) > 0 {
		all = append(all, "Commands could also read "+text.List(c.Sandbox.Readable, 5)+".")
	}
	if len(c.Dependencies) > 0 {
		all = append(all, "Commands could read local dependencies that no gate judged: "+text.List(c.Dependencies, 5)+".")
	}
	if len(c.Sandbox.Ports) > 0 {
		all = append(all, "Commands could reach these ports of the machine's loopback: "+text.List(config.PortNames(c.Sandbox.Ports), 20)+".")
	}
	if c.Isolation.HostLoopback {
		all = append(all, "Commands could reach every port of the machine's loopback.")
	}
	if c.Sandbox.UnixSockets {
		all = append(all, "Commands could connect to the machine's Unix sockets.")
	}
	for _, backend := range []agent.Info{c.Backend, c.ReviewBackend} {
		switch {
		case backend.Name == run.Manual:
			all = append(all, "Under the manual backend, work was done outside belay's sandbox.")
		case backend.Online:
			all = append(all, "The commands of the "+backend.Name+" backend's agents had the network and that agent's login.")
		case backend.Name != "" && !backend.Confines:
			all = append(all, "The "+backend.Name+" backend does not confine its agents: they had the user's own access.")
		}
		if backend.Provider == "scripted" {
			all = append(all, "The model was scripted: its edits and verdicts were written in advance.")
		}
	}
	if len(c.Dirty) > 0 {
		all = append(all, "The base includes uncommitted files that no gate judged: "+text.List(c.Dirty, 5)+".")
	}
	return all
}
