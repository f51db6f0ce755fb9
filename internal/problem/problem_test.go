package problem

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestAWrappedProblemKeepsItsKindCauseAndCommands(t *testing.T) {
	err := fmt.Errorf("step api: %w", New(Paused, "no plan: %w", fs.ErrNotExist).Then("belay plan", "belay runs"))
	if want := "step api: no plan: file does not exist\nNext: belay plan\n  or: belay runs"; err.Error() != want {
		t.Errorf("got %q", err)
	}
	if KindOf(err) != Paused || !errors.Is(err, fs.ErrNotExist) || KindOf(fs.ErrNotExist) != Broken {
		t.Errorf("%v is of kind %d", err, KindOf(err))
	}
}
