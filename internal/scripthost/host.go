package scripthost

import (
	"sync"
	"sync/atomic"

	"belay/internal/driver"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
	"belay/internal/workflow"
)

// host serves one pass through a workflow's script.
type host struct {
	driver   *driver.Driver
	ledger   *runstore.Ledger
	contract run.Contract
	repo     *git.Repo
	models   *proposal.Proposer
	requests chan driver.StepRequest
	logged   map[string]int // lines that earlier passes logged

	reruns   sync.WaitGroup
	answered atomic.Int64 // agents that have answered in this pass

	mu     sync.Mutex
	calls  map[string]workflow.AgentCall // that have returned, by id
	failed map[string]string             // why, by id
	stop   error                         // the run pauses when the pass ends
	seen   git.Hash                      // the latest commit that step() has returned, or ""
}

func (h *host) fail(id, reason string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failed[id] = reason
	return &workflow.Failed{Reason: reason}
}

// Phase journals a change of phase.
func (h *host) Phase(title string) { h.record(&run.Phase{Title: title}) }

// Log journals a script's line, unless an earlier pass did.
func (h *host) Log(line string) {
	line = text.Clip(h.driver.Redactor().String(line), 4000)
	h.logged[line]--
	if h.logged[line] < 0 {
		h.record(&run.Noted{Text: line})
	}
}

func (h *host) record(body run.Body) {
	if err := h.ledger.Record(body); err != nil {
		h.driver.Abort(err)
	}
}

// Budget is what the run has spent.
func (h *host) Budget() (b workflow.Budget) {
	h.ledger.Read(func(r *run.Run) {
		b = workflow.Budget{Ops: r.Ops, MaxOps: r.MaxOps(), MaxTokens: h.contract.Budget.Tokens, Tokens: r.KnownTokens()}
	})
	return b
}
