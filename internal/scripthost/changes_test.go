package scripthost

import (
	"os"
	"testing"

	"belay/internal/git/gittest"
	"belay/internal/run"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func TestLinesTellsAMissingFileFromAFailure(t *testing.T) {
	repo := gittest.New(t, `put two 'a\nb'`)
	h := &host{repo: repo, contract: run.Contract{Base: gittest.Must(repo.Head(t.Context())).Commit}}
	if n, exists, err := h.Lines(t.Context(), "two"); n != 2 || !exists || err != nil {
		t.Errorf("a file of two lines gave %d, %t, %v", n, exists, err)
	}
	if _, exists, err := h.Lines(t.Context(), "none"); exists || err != nil {
		t.Errorf("a missing file gave %t, %v", exists, err)
	}
	h.repo = gittest.At(t, repo.Root) // The first keeps a git process that has read the settings.
	gittest.Sh(t, repo.Root, "echo [ > .git/config")
	if _, _, err := h.Lines(t.Context(), "two"); err == nil {
		t.Error("a failure of git gave no error")
	}
}
