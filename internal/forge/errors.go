package forge

import (
	"errors"
	"fmt"
	"time"
)

// These errors come inside a problem.Error that says what to type next. Test for them with errors.Is.
var (
	ErrUnknownForge = errors.New("unknown forge")
	ErrNoToken      = errors.New("no token")
	ErrBadToken     = errors.New("the token has expired or is not valid")
	ErrForbidden    = errors.New("not allowed with this token")
	ErrNotFound     = errors.New("not found, or hidden from this token")
	ErrRejected     = errors.New("the request was refused")
	// ErrUnavailable means that a later try may work. A write may have taken effect all the same.
	ErrUnavailable = errors.New("the forge is not available")
)

// RateLimitError reports a rate limit that lasts longer than the client may wait.
type RateLimitError struct {
	Host  string
	Until time.Time
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("%s limits requests until %s", e.Host, e.Until.Format(time.TimeOnly))
}

// isDenied tells whether the forge answered, and would not or could not give what was asked for.
func isDenied(err error) bool {
	return errors.Is(err, ErrForbidden) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrRejected)
}
