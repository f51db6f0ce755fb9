package driver

import (
	"testing"
	"time"
)

func TestAnOutageIsWaitedThroughForAnHour(t *testing.T) {
	var o outage
	now := time.Now()
	// waitOut lets every try fail. With flickers, the service gives a sign of life in each.
	waitOut := func(flickers bool) (total, first, longest time.Duration) {
		for {
			delay, goOn := o.nextWait(now, time.Second)
			if !goOn {
				return total, first, longest
			}
			if total == 0 {
				first = delay
			}
			now, total, longest = now.Add(delay), total+delay, max(longest, delay)
			if flickers {
				o.markUp(now)
			}
		}
	}
	for _, flickers := range []bool{false, true} {
		if total, first, longest := waitOut(flickers); total != time.Hour || first != 5*time.Second || longest != 5*time.Minute {
			t.Errorf("flickers %v: waited %s in all, %s at first and %s at most", flickers, total, first, longest)
		}
		o.markUp(now)
		o.reset()
	}
}
