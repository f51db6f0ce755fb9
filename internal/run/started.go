package run

import "slices"

// Start is when and how a process began to drive a run.
type Start struct {
	Event
	PID      int
	Detached bool // another command started it, under a grant
}

// LastStart finds how the latest driver began, whether or not it has stopped.
func (r *Run) LastStart() (Start, bool) {
	for i, e := range slices.Backward(r.Events) {
		if started, ok := e.Body.(*Started); ok {
			_, granted := r.Events[max(0, i-1)].Body.(*Granted)
			return Start{Event: e, PID: started.PID, Detached: granted}, true
		}
	}
	return Start{}, false
}
