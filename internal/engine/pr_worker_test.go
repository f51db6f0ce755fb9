package engine

import "belay/internal/pullrequest"

// RoundWorker lets tests start a round without a forge.
func (e *Engine) RoundWorker() pullrequest.Worker { return roundWorker{e} }
