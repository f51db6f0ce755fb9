package receipt

import (
	"crypto/sha256"
	"encoding/hex"

	"belay/internal/redact"
	"belay/internal/run"
)

// Build states a run's evidence, redacted. It shares no text with the run and
// starts no process. With no finalizedBy, or no gates, the statement is a preview.
func Build(r *run.Run, redactor *redact.Redactor, belayVersion, finalizedBy string) Statement {
	c, status, head, clean := r.Contract, r.Status(), r.Head(), cleaner{redactor}
	p := Predicate{
		Belay: belayVersion, Run: r.ID, Preview: finalizedBy == "" || len(r.Gates) == 0,
		State: status.State, Reason: clean.String(status.Reason), Started: r.Created, Ended: r.Updated,
		Goal: clean.String(c.Plan.Goal), Workflow: workflow(r, clean), Contract: r.Digest,
		Base: c.Base, Dirty: clean.all(c.Dirty), Origin: origin(r, clean), Acts: acts(r, clean),
		Steps: make([]Step, len(r.Steps)), Gates: append([]run.Gate{}, r.Gates...), Final: final(r, clean), Merged: redacted(clean, r.Merged),
		Setup: clean.all(c.Setup), Copy: clean.all(c.Copy), Sandbox: clean.sandbox(c.Sandbox),
		Backend: c.Backend, ReviewBackend: c.ReviewBackend, Models: c.Models, Prewalk: c.Prewalk,
		AlsoReviewedBy: redacted(clean, c.Agents.Also), Required: clean.all(c.Rules.Commands()),
		Profile: c.Budget.Profile, Budget: status.Budget, Usage: mapped(status.Usage, labelUsage),
		Timeline: timeline(r, clean), Journal: Head{head.Seq, head.Hash},
	}
	for _, caveat := range caveats(r) {
		p.Caveats, p.CaveatKinds = append(p.Caveats, clean.String(caveat.Text)), append(p.CaveatKinds, caveat.Kind)
	}
	if !p.Preview {
		p.State, p.Reason, p.FinalizedBy = run.StateFinalized, "", clean.String(finalizedBy)
	}
	if c.Source != nil {
		documents := mapped(c.Documents(), func(d run.Source) run.Source { return run.Source{Path: clean.String(d.Path), SHA256: d.SHA256} })
		p.Source, p.Documents = &documents[0], documents[1:]
	}
	for i, s := range r.Steps {
		p.Steps[i] = Step{
			Step: clean.step(s.Step), State: status.Steps[i].State,
			SetAside: mapped(s.SetAside(), clean.aside), Attempts: mapped(s.Attempts, clean.attempt),
		}
		if s.Gate != nil {
			p.Steps[i].Summary = clean.String(s.ChangeDescription())
		}
	}
	code := Code{Commit: r.Tip()}
	if n := len(r.Gates); n > 0 {
		code.Tree = r.Gates[n-1].Tree
	}
	return Statement{Type: StatementType, Subject: []Subject{{r.Branch, code}}, PredicateType: PredicateType, Predicate: p}
}

func final(r *run.Run, clean cleaner) Final {
	f := Final{Checks: mapped(r.ChecksFor(r.Final, r.Tip()), clean.check), Done: clean.all(r.Final.Done)}
	if a := r.Final.Last(); a != nil && a.Commit == r.Tip() {
		f.Attempt = new(clean.attempt(*a))
	}
	return f
}

func workflow(r *run.Run, clean cleaner) *Workflow {
	w := r.Contract.Workflow
	if w == nil {
		return nil
	}
	sum := sha256.Sum256([]byte(w.Script))
	stated := &Workflow{
		Name: clean.String(w.Name), Origin: clean.String(w.Origin), SHA256: hex.EncodeToString(sum[:]),
		Scope: clean.all(w.Scope), Args: clean.json(w.Args),
	}
	if r.Returned != nil {
		stated.Result = clean.json(r.Returned.Result)
	}
	return stated
}

func labelUsage(u run.UsageStatus) Usage {
	switch {
	case u.Input == nil:
		return Usage{u, "unknown"}
	case u.Unknown > 0:
		return Usage{u, "partial"}
	}
	return Usage{u, "observed"}
}

// mapped is never nil, so that a list is never null in JSON.
func mapped[A, B any](items []A, f func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
