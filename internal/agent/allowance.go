package agent

import (
	"fmt"
	"time"
)

// Allowance is how much of the user's plan is used, in the fullest of the windows that limit it.
type Allowance struct {
	Percent  int
	ResetsAt time.Time // zero if unknown
}

func (a Allowance) String() string {
	return fmt.Sprintf("%d%% of the plan's allowance is used", a.Percent)
}
