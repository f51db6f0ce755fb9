package receipt

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// Caveat is something that weakens a receipt's evidence.
type Caveat struct{ Kind, Text string }

// The kinds of caveat that are only notes. Those that void trust are config.Allowable.
const (
	kindLoosened   = "sandbox-loosened"
	kindNetwork    = "network"
	kindDependency = "local-dependencies"
	kindManual     = "manual"
	kindScripted   = "scripted"
	kindDirty      = "dirty"
	kindLogs       = "logs-changed"
	kindIncomplete = "incomplete"
	kindDropped    = "dropped"
	kindFlaky      = "flaky"
	kindExitCode   = "exit-code-only"
	kindBorrowed   = "borrowed-setup"
	kindFlagAnswer = "flag-answer"
	kindSkipped    = "hook-skipped"
	kindOverruled  = "overruled"
	kindFinalCut   = "final-review-cut"
	kindNamedOnly  = "named-only"
	kindGateSigner = "gate-signer"
	kindOther      = "other"
)

// Release 0.1.0 stored these words too, and no kinds, so they must not change.
const (
	sandboxOff = "The sandbox was off: commands ran with the user's own access."
	unconfined = " backend does not confine its agents: they had the user's own access."
)

// VoidsTrust reports whether verify refuses a receipt with this caveat, unless its kind is allowed.
func (c Caveat) VoidsTrust() bool { return slices.Contains(config.Allowable(), c.Kind) }

// caveatList keeps each caveat once, in the order that they were found.
type caveatList []Caveat

func (l *caveatList) add(kind, sentence string) {
	if c := (Caveat{kind, sentence}); !slices.Contains(*l, c) {
		*l = append(*l, c)
	}
}

// addNaming adds a caveat that ends with a list, unless the list is empty.
func (l *caveatList) addNaming(kind, opening string, items []string) {
	if len(items) > 0 {
		l.add(kind, opening+" "+text.List(items, 20)+".")
	}
}

// caveats says what weakens the evidence, under any contract that was ever approved.
func caveats(r *run.Run) caveatList {
	var all caveatList
	var proposed run.Contract
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Created:
			proposed = b.Contract
		case *run.Revised:
			proposed = b.Contract
		case *run.Approved:
			all.addContract(proposed)
		case *run.Checked:
			all.addUnsandboxed(b.Results)
		case *run.Repaired:
			if len(b.Logs) > 0 {
				all.add(kindLogs, "Some logs were lost or changed, and no longer match their digests.")
			}
		}
	}
	if r.Returned != nil {
		all.addNaming(kindIncomplete, "The workflow is incomplete: it got no result from", r.Returned.Failed)
	}
	all.addContract(r.Contract)
	all.addDropped(r)
	all.addSteps(r)
	all.addBorrowedSetup(r.Final.Last())
	return all
}

func (l *caveatList) addContract(c run.Contract) {
	if c.Sandbox.Off {
		l.add(config.SandboxOff, sandboxOff)
	}
	l.addNaming(kindLoosened, "Commands could also write to", c.Sandbox.Writable)
	l.addNaming(kindLoosened, "Commands could also read", c.Sandbox.Readable)
	l.addNaming(kindDependency, "Commands could read local dependencies that no gate judged:", c.Dependencies)
	l.addNaming(kindLoosened, "Commands could reach these ports of the machine's loopback:", config.PortNames(c.Sandbox.Ports))
	if slices.Contains(c.Sandbox.PassEnv, "*") {
		l.add(kindLoosened, "Commands got every variable of the user's environment, credentials included.")
	} else {
		l.addNaming(kindLoosened, "Commands got these variables, which may hold credentials:", c.Sandbox.PassEnv)
	}
	if c.Isolation.HostLoopback {
		l.add(kindLoosened, "Commands could reach every port of the machine's loopback.")
	}
	if c.Sandbox.UnixSockets {
		l.add(kindLoosened, "Commands could connect to the machine's Unix sockets.")
	}
	l.addBackend(c.Backend)
	for _, judge := range c.Judges() {
		l.addBackend(judge.Backend)
	}
	l.addNaming(kindDirty, "The base includes uncommitted files that no gate judged:", c.Dirty)
	l.addNetwork(c.Plan.Steps)
}

func (l *caveatList) addBackend(backend agent.Info) {
	switch {
	case backend.Name == run.Manual:
		l.add(kindManual, "Under the manual backend, work was done outside belay's sandbox.")
	case backend.Name != "" && !backend.Confines:
		l.add(config.Unconfined, "The "+backend.Name+unconfined)
	case backend.Online:
		l.add(kindNetwork, "The commands of the "+backend.Name+" backend's agents had the network and that agent's login.")
	}
	if backend.Provider == "scripted" {
		l.add(kindScripted, "The model was scripted: its edits and verdicts were written in advance.")
	}
}

func (l *caveatList) addNetwork(steps []plan.Step) {
	var online []string
	for _, s := range steps {
		if s.Network {
			online = append(online, s.ID)
		}
	}
	l.addNaming(kindNetwork, "These steps had the network:", online)
}

func (l *caveatList) addUnsandboxed(results run.Results) {
	if slices.ContainsFunc(results, func(c run.CheckResult) bool { return !c.Sandboxed }) {
		l.add(config.SandboxOff, sandboxOff)
	}
}

// addDropped names the steps and checks that failed, and that a later plan left out.
func (l *caveatList) addDropped(r *run.Run) {
	kept, planned := map[string]bool{}, map[string]bool{}
	for _, s := range r.AllSteps() {
		kept[s.ID] = true
		for _, check := range s.Checks {
			planned[check.Run] = true
		}
	}
	step := func(id string) {
		if !kept[id] {
			l.add(kindDropped, "Step "+id+" failed, and was then dropped from the plan.")
		}
	}
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Failed:
			step(b.Step)
		case *run.Worked:
			if s := r.Step(b.Step); s != nil && slices.ContainsFunc(s.Attempts, func(a run.Attempt) bool { return a.FailureReason() != "" }) {
				step(b.Step)
			}
		case *run.Checked:
			if failure := b.Results.Failure(); failure != nil && kept[b.Step] && !failure.InSetup && !planned[failure.Command] {
				l.add(kindDropped, "The check "+quoted(failure.Command)+" failed, and was then dropped from the plan.")
			}
		}
	}
}

func quoted(command string) string { return `"` + command + `"` }

// addSteps adds what the latest evidence of each step, and of the final gate, leaves in doubt.
func (l *caveatList) addSteps(r *run.Run) {
	var results run.Results
	for _, s := range r.AllSteps() {
		a := s.Last()
		if a == nil {
			continue
		}
		if a.Checked != nil {
			results = append(results, a.Checked.Results...)
		}
		if a.Combined != nil {
			results = append(results, a.Combined.Results...)
		}
		l.addNaming(kindSkipped, "Format commands or hooks were skipped:", a.Skipped)
		if a.Reviewed != nil {
			l.addReview(s.ID, a)
		}
	}
	if r.Merged != nil {
		results = append(results, r.Merged.Results...)
	}
	l.addNetwork(r.Plan().Steps)
	l.addResults(results)
}

func (l *caveatList) addReview(step string, a *run.Attempt) {
	if step == run.FinalID { // Each step's own review has had its part of these files.
		l.addNaming(kindFinalCut, "The final review was not shown all of", a.Reviewed.Unshown)
	} else {
		l.addUnshown(step, a)
	}
	if overruling := a.Overruling(); overruling != "" {
		l.add(kindOverruled, "In step "+step+", "+overruling)
	}
	if answer := a.Answered; answer != nil && answer.Approve && !run.ByPerson(answer.By) {
		l.add(kindFlagAnswer, "Step "+step+" waited for a person, and was approved by "+run.Who(answer.By)+".")
	}
}

// addUnshown voids trust only for a file that could bring in code, which media and a deleted file cannot.
func (l *caveatList) addUnshown(step string, a *run.Attempt) {
	noCode := map[string]bool{}
	for _, path := range a.Media {
		noCode[path] = true
	}
	for _, f := range a.Files {
		if f.Change == "deleted" {
			noCode[f.Path] = true
		}
	}
	var voiding, noted []string
	for _, path := range a.Reviewed.Unshown {
		if noCode[path] {
			noted = append(noted, path)
		} else {
			voiding = append(voiding, path)
		}
	}
	l.addNaming(config.Unreviewed, "The reviewer of step "+step+" was not shown all of", voiding)
	l.addNaming(kindNamedOnly, "The reviewer of step "+step+" was given these media or deleted files by name, and not in full:", noted)
}

// addBorrowedSetup names the checks that the final gate ran on another tree's setup, which it does only if
// it can make none of its own tree.
func (l *caveatList) addBorrowedSetup(final *run.Attempt) {
	if final == nil || final.Checked == nil {
		return
	}
	var commands []string
	for _, c := range final.Checked.Results {
		if c.BorrowedSetup != "" {
			commands = append(commands, quoted(c.Command))
		}
	}
	l.addNaming(kindBorrowed, "Setup could not run offline on the final tree, so these checks used what it made of an earlier one:", commands)
}

func (l *caveatList) addResults(results run.Results) {
	var known, flaky, unread []string
	for _, c := range results {
		flaky = append(flaky, c.Flaky()...)
		switch {
		case !c.Passed:
		case c.Tests == nil:
			unread = append(unread, quoted(c.Command))
		default:
			known = append(known, c.Tests.KnownFailures...)
		}
	}
	l.addUnsandboxed(results)
	l.addNaming(config.KnownFailures, "These tests fail, as they do without the change, and were accepted:", distinct(known))
	l.addNaming(kindFlaky, "These failed, and passed on a second try:", distinct(flaky))
	l.addNaming(kindExitCode, "Belay read no tests by name, so only the exit code judged", distinct(unread))
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// AllCaveats gives the statement's caveats with their kinds.
func (p Predicate) AllCaveats() []Caveat {
	var all caveatList
	if len(p.Caveats) > 0 && len(p.CaveatKinds) == len(p.Caveats) {
		for i, sentence := range p.Caveats {
			all.add(p.CaveatKinds[i], sentence)
		}
		return all
	}
	// A receipt of release 0.1.0 has no kinds. Its data gives them, except that only a sentence tells of an earlier contract.
	var derived caveatList
	derived.addContract(run.Contract{Sandbox: p.Sandbox, Backend: p.Backend, ReviewBackend: p.ReviewBackend, Dirty: p.Dirty})
	if p.Final.Attempt != nil {
		derived.addUnsandboxed(p.Final.Attempt.Checks)
	}
	for _, sentence := range p.Caveats {
		var kind string
		switch i := slices.IndexFunc(derived, func(c Caveat) bool { return c.Text == sentence }); {
		case i >= 0:
			kind = derived[i].Kind
		case sentence == sandboxOff:
			kind = config.SandboxOff
		case strings.HasSuffix(sentence, unconfined):
			kind = config.Unconfined
		}
		all.add(cmp.Or(kind, kindOther), sentence)
	}
	for _, c := range derived {
		if c.VoidsTrust() {
			all.add(c.Kind, c.Text)
		}
	}
	return all
}
