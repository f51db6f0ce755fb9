package workflow

import (
	"testing"
	"time"
)

// stallingHost holds the script's thread up, as a suspended or busy machine does.
type stallingHost struct {
	fakeHost
	stall time.Duration
}

func (h *stallingHost) Budget() Budget {
	time.Sleep(h.stall)
	return Budget{MaxOps: 7}
}

func TestOnlyCPUTimeCountsAsComputing(t *testing.T) {
	const limit = 300 * time.Millisecond
	result, err := Run(t.Context(), inline("const left = budget.operations(); await null; return left"), nil, Limits{CPU: limit}, &stallingHost{stall: 2 * limit})
	same(t, err, "<nil>")
	same(t, string(result), "7")
}
