package cleanroom

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"belay/internal/check"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// defaultTimeout bounds a check that names no timeout, and a setup command.
const defaultTimeout = 30 * time.Minute

// passedTail is how much of a passing command's output a result keeps. Its log has it all.
const passedTail = 600

// Terms are the part of a contract that decides how worktrees are prepared.
type Terms struct {
	Base         git.Hash          `json:"base"`
	Setup        []string          `json:"setup,omitempty"`
	Downloads    []detect.Download `json:"downloads,omitempty"`
	Copy         []string          `json:"copy,omitempty"`
	Dependencies []string          `json:"dependencies,omitempty"`
	Sandbox      config.Sandbox    `json:"sandbox"`
	// These say which changes to dependencies the user has chosen, as manifests.go explains. Manifests are those that a scope
	// lists. The changes up to the commit Existing count as the user's own, but for those to the Unlisted files.
	Manifests []string `json:"manifests,omitempty"`
	Existing  git.Hash `json:"existing,omitempty"`
	Unlisted  []string `json:"unlisted,omitempty"`
	// Unapproved says that nobody has approved these terms yet. Setup then has
	// neither the network nor logins, even on Base.
	Unapproved bool `json:"unapproved,omitempty"`
	// Fresh runs setup anew, and keeps what it and the checks write from every other tree.
	Fresh bool `json:"fresh,omitempty"`
}

// TermsOf picks the terms out of a contract.
func TermsOf(c run.Contract) Terms {
	t := Terms{
		Base: c.Base, Setup: c.Setup, Downloads: c.Downloads, Copy: c.Copy, Dependencies: c.Dependencies, Sandbox: c.Sandbox,
		Manifests: c.ListedManifests(),
	}
	if f := c.FollowUp; f != nil {
		t.Existing, t.Unlisted = f.Start, f.UnlistedManifests
	}
	return t
}

// Output says where the output of commands goes.
type Output struct {
	Logs     string // a directory; "" keeps no logs
	Redactor *redact.Redactor
	Started  func(Progress) // may be nil
	// SpareSlot says whether there is room to check a base ahead of time. If it is nil, there always is.
	SpareSlot func() (release func(), ok bool)
}

// Progress is a command that has started.
type Progress struct {
	Who     string // the step or role that it runs for
	Setup   bool   // it is not a check
	Command string
}

// Env prepares worktrees and runs commands in them, under one set of terms. It is safe for concurrent use.
type Env struct {
	host     *Host
	confiner sandbox.Confiner
	terms    Terms
	output   Output
	layers   layerStore
	caches   cacheStore
	reports  *reportStore
	setups   *setupComparisons

	// outsideInputs identifies what setup depends on outside the repository.
	outsideInputs func() string
}

// Env probes the sandbox, if that has not been done.
func (h *Host) Env(ctx context.Context, terms Terms, output Output) (*Env, error) {
	confiner, _, err := h.Confiner(ctx, terms.Sandbox)
	if err != nil {
		return nil, err
	}
	h.used.Store(true)
	e := &Env{
		host: h, confiner: confiner, terms: terms, output: output,
		layers: layerStore{filepath.Join(h.pool.Shared(), "layers")}, caches: h.caches(),
	}
	e.reports, e.setups = &reportStore{dir: filepath.Join(h.pool.Shared(), "results")}, &setupComparisons{}
	e.outsideInputs = sync.OnceValue(e.describeOutsideInputs)
	if terms.Fresh {
		dir, err := h.tempDir()
		if err != nil {
			return nil, err
		}
		e.layers, e.caches = layerStore{filepath.Join(dir, "layers")}, cacheStore{filepath.Join(dir, "cache")}
		e.reports.dir = filepath.Join(dir, "results")
	}
	return e, nil
}

// Confiner runs the commands of this Env's policies.
func (e *Env) Confiner() sandbox.Confiner { return e.confiner }

// Files gives the files of a commit.
func (e *Env) Files(ctx context.Context, commit git.Hash) (detect.Files, error) {
	info, err := e.host.commits.Get(ctx, commit)
	if err != nil {
		return detect.Files{}, err
	}
	return info.Files, nil
}

// basePolicy is what every sandbox of this Env has in common.
func (e *Env) basePolicy() sandbox.Policy {
	p := sandbox.Policy{Sandbox: e.terms.Sandbox, Checkout: e.host.repo.Root, Hide: e.host.hide}
	p.Readable = slices.Concat(p.Readable, e.terms.Dependencies)
	return p
}

// setupDigest is a part of a result's key: a result counts only under the same setup and sandbox.
func (e *Env) setupDigest() string {
	terms := e.terms
	terms.Base, terms.Unapproved, terms.Manifests, terms.Existing, terms.Unlisted = "", false, nil, "", nil
	return run.Digest(terms)
}

func (e *Env) announce(p Progress) {
	if e.output.Started != nil {
		e.output.Started(p)
	}
}

// execute runs a command in a prepared sandbox. output may be nil. An error means that it could not run.
func (e *Env) execute(ctx context.Context, logPrefix string, c plan.Check, policy sandbox.Policy, output io.Writer) (run.CheckResult, error) {
	request := check.Request{Command: c.Run, Timeout: defaultTimeout, Confiner: e.confiner, Sandbox: policy, Redact: e.output.Redactor, Output: output}
	if c.Timeout > 0 {
		request.Timeout = time.Duration(c.Timeout) * time.Second
	}
	var log string
	if e.output.Logs != "" {
		log = run.NewLogName(logPrefix, ".log")
		request.Log = filepath.Join(e.output.Logs, log)
	}
	got, err := check.Run(ctx, request)
	result := run.CheckResult{
		Command: c.Run, Passed: got.Passed(), Exit: got.Exit, TimedOut: got.TimedOut, Sandboxed: got.Sandboxed,
		Started: got.Started.UTC(), Millis: got.Duration.Milliseconds(), Tail: got.Tail, Log: run.Log{File: log, SHA256: got.Digest},
	}
	if result.Passed {
		result.Tail = text.Tail(result.Tail, passedTail)
	} else if err == nil {
		result.Obstacle = e.findObstacle(ctx, result, policy)
	}
	return result, err
}
