package remote

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/attempt"
)

func TestARefusedJobIsQueuedAgainForAnHourAtMost(t *testing.T) {
	refused, lost := refusedError{errors.New("refused")}, errors.New("lost")
	for name, c := range map[string]struct {
		answers      []error // the last repeats
		anotherMight bool
		sends        int
		want         error
	}{
		"another runner does it":    {[]error{refused, refused, nil}, true, 3, nil},
		"no other runner could":     {[]error{refused}, false, 1, refused},
		"it fails in another way":   {[]error{refused, lost}, true, 2, lost},
		"the others never get free": {[]error{refused}, true, 4, refused},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sends := 0
				_, err := requeue(t.Context(), func() (attempt.Result, error) {
					time.Sleep(25 * time.Minute)
					sends++
					return attempt.Result{}, c.answers[min(sends, len(c.answers))-1]
				}, func(context.Context) bool { return c.anotherMight })
				if sends != c.sends || !errors.Is(err, c.want) {
					t.Errorf("%d sends gave %v, want %d and %v", sends, err, c.sends, c.want)
				}
			})
		})
	}
}
