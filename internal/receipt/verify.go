package receipt

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
)

// Verification is what a receipt was found to prove.
type Verification struct {
	Run         string      `json:"run"`
	Goal        string      `json:"goal"`
	Signer      Signer      `json:"signer"`
	Base        git.Hash    `json:"base"`
	Subject     Code        `json:"subject"`
	Gates       int         `json:"gates"`
	Missing     []string    `json:"missing"` // steps whose commits the clone lacks
	Commit      *Comparison `json:"commit,omitempty"`
	Rerun       run.Results `json:"rerun,omitempty"`
	Caveats     []string    `json:"caveats"`
	CaveatKinds []string    `json:"caveat_kinds"` // one for each caveat
	Onto        *Onto       `json:"onto,omitempty"`
}

// Onto is the target that a commit was judged against.
type Onto struct {
	Commit   git.Hash `json:"commit"`
	Required []string `json:"required"` // its required checks
	Moved    bool     `json:"moved"`    // it has commits that the change was not checked with
}

// Signer is a key, and the name that the verifier's list gives it.
type Signer struct {
	Principal   string `json:"principal"`
	Fingerprint string `json:"fingerprint"`
}

// Verify checks the signer, the chain of gates, and those of the gates' commits
// that repo has, with one git process. With no repo, every commit is missing.
func (r *Receipt) Verify(ctx context.Context, repo *git.Repo, signers sign.Signers) (*Verification, error) {
	p := r.Predicate
	signer, err := r.signer(signers)
	if err != nil {
		return nil, err
	}
	keys, err := r.verifyGates()
	if err != nil {
		return nil, err
	}
	v := &Verification{
		Run: p.Run, Goal: p.Goal, Signer: signer, Base: p.Base, Subject: r.Code(), Gates: len(p.Gates),
		Caveats: []string{}, CaveatKinds: []string{},
	}
	for _, caveat := range p.AllCaveats() {
		v.addCaveat(caveat)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if _, trusted := signers.Principal(key); !trusted {
			v.addCaveat(Caveat{kindGateSigner, fmt.Sprintf(
				"Some gates were signed by %s, which is not in your list. The receipt's signer vouches for them.", sign.Fingerprint(key))})
		}
	}
	if v.Missing, err = missingCommits(ctx, repo, p.Gates); err != nil {
		return nil, err
	}
	return v, nil
}

func (r *Receipt) signer(signers sign.Signers) (Signer, error) {
	if r.Predicate.Preview && r.Predicate.State == run.StateFinalized {
		return Signer{}, invalid("this is a preview of a run that landed nothing, and so has no receipt")
	}
	if r.Predicate.Preview {
		return Signer{}, invalid("this is a preview, which is unsigned and proves nothing. A run gets its receipt when its gates are finalized").
			Then("belay finalize", "belay receipt -o receipt.json")
	}
	if len(r.keys) == 0 {
		return Signer{}, invalid("the receipt has no signature")
	}
	for _, key := range r.keys {
		if principal, trusted := signers.Principal(key); trusted {
			return Signer{principal, sign.Fingerprint(key)}, nil
		}
	}
	return Signer{}, problem.New(problem.Integrity,
		"the receipt was signed by %s, which is not a trusted signer. Ask its author for the line that `belay key` prints, and put it in a file",
		sign.Fingerprint(r.keys[0])).Then("belay verify FILE --signers allowed_signers")
}

// missingCommits lists the steps whose commits are absent, and checks the others against their gates.
func missingCommits(ctx context.Context, repo *git.Repo, gates []run.Gate) ([]string, error) {
	commits := make([][]byte, len(gates))
	if repo != nil {
		var err error
		if commits, err = repo.ReadObjects(ctx, mapped(gates, func(g run.Gate) string { return string(g.Commit) })...); err != nil {
			return nil, fmt.Errorf("cannot read the gates' commits: %w", err)
		}
	}
	steps := []string{}
	for i, g := range gates {
		header := fmt.Sprintf("tree %s\nparent %s\n", g.Tree, g.Parent)
		if g.Since == "" { // Only a commit that existed before the run may be a merge.
			header += "author "
		}
		if commits[i] == nil {
			steps = append(steps, g.Step)
		} else if !bytes.HasPrefix(commits[i], []byte(header)) {
			return nil, invalid("commit %s has another tree or parent than the gate of step %q says", g.Commit.Short(), g.Step)
		}
	}
	return steps, nil
}

// Covers checks that a stored receipt is the one that was made for this run, by a trusted signer.
func (r *Receipt) Covers(of *run.Run, signers sign.Signers) error {
	if _, err := r.signer(signers); err != nil {
		return err
	}
	if !r.Matches(of) {
		return invalid("the stored receipt of run %s does not match its journal", of.ID)
	}
	return nil
}

// Matches reports that the receipt was made from this run's journal, whoever signed it.
func (r *Receipt) Matches(of *run.Run) bool {
	p := r.Predicate
	return p.Run == of.ID && r.Code().Commit == of.Tip() &&
		slices.ContainsFunc(of.Events, func(e run.Event) bool { return p.Journal == Head{e.Seq, e.Hash} })
}

// Keys lists the public keys that signed the receipt.
func (r *Receipt) Keys() []string { return slices.Clone(r.keys) }
