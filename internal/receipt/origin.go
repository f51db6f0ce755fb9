package receipt

import (
	"belay/internal/run"
)

// Origin is what came before a run that follows another, or gates existing commits.
type Origin struct{}

func origin(r *run.Run, clean cleaner) *Origin { return nil }
