package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

// What a slot's directory holds. Commands can write only the first two.
const (
	treeDir    = "tree"
	sandboxDir = "sandbox"
	loansDir   = "loans"   // links to the repository's objects
	modulesDir = "modules" // the index of each submodule
	scratchDir = "scratch"
	indexFile  = "index" // the files of the last Reset
	stateFile  = "state"
	claimFile  = "claim"
)

var errNotReset = errors.New("the worktree has not been reset")

// Worktree is a slot of the pool, held until Release or the end of the process.
type Worktree struct {
	Dir     string // the files
	Sandbox string // for the private directories of the sandboxes that use the worktree

	pool  *Pool
	repo  *git.Repo
	home  string
	lock  *flock.Flock
	spare bool

	mu     sync.Mutex
	state  *state // nil until this holder has reset the worktree
	claim  claim
	seen   *drift // how the files differed from state when last looked at, or nil
	access GitAccess
	// untouched says that nothing has run in the worktree since its last reset, so even its .git is as that made it.
	untouched bool
}

// state is what belay put in a worktree. It is absent from disk while belay
// changes the worktree, so that whoever follows a crash starts from nothing.
type state struct {
	Dir         string
	Head, Files git.Hash
	Tracked     map[string]stamp  // submodules' files too
	Modules     map[string]module // nested ones too
	Provided    map[string]provided
	Setup       string   // the directory that Provided has setup's files from
	Layers      []string // directories that the sandbox supplies
}

func (w *Worktree) own(name ...string) string {
	return filepath.Join(append([]string{w.home}, name...)...)
}

func (w *Worktree) abs(path string) string { return filepath.Join(w.Dir, path) }

func (w *Worktree) index() git.Index {
	return git.Index{Repo: w.repo, File: w.own(indexFile), Dir: w.Dir}
}

// resume reads the state that an earlier holder left, and reports whether there is one and files to go with it.
func (w *Worktree) resume() (bool, error) {
	if info, err := os.Lstat(w.Dir); err != nil || !info.IsDir() {
		return false, fsutil.IgnoreMissing(err)
	}
	s := newState("")
	data, err := os.ReadFile(w.own(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(s)
	}
	if err != nil {
		return false, problem.New(problem.Broken, "cannot read the state of the worktree %s, which may hold unsaved work: %w. "+
			"Copy what you need from it, and then delete it", text.Line(w.Dir), err).Then("rm -rf " + text.ShellWord(w.home))
	}
	w.state = s
	return true, nil
}

func newState(dir string) *state {
	return &state{Dir: dir, Tracked: map[string]stamp{}, Modules: map[string]module{}, Provided: map[string]provided{}}
}

// change runs f, which alters the worktree and its state, and records the result.
func (w *Worktree) change(f func() error) error {
	w.seen = nil
	err := fsutil.RemoveAll(w.own(stateFile))
	if err == nil {
		err = f()
	}
	if err == nil {
		err = w.record()
	}
	if err != nil {
		w.state = nil
	}
	return err
}

func (w *Worktree) record() error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(w.state); err != nil {
		return err
	}
	if err := replaceFile(w.own(stateFile), data.Bytes()); err != nil {
		return err
	}
	return outlast(w.own(stateFile), w.state.newest())
}

func (s *state) newest() (newest int64) {
	for _, st := range s.Tracked {
		newest = max(newest, st.Changed)
	}
	for _, p := range s.Provided {
		newest = max(newest, p.Stamp.Changed)
	}
	return newest
}

// held checks that the slot is still this holder's. Deleting the cache deletes
// the lock, and the same path may then be given to another.
func (w *Worktree) held() error {
	if !w.lock.Locked() {
		return errors.New("the worktree has been released")
	}
	ours, err := w.lock.Stat()
	if err != nil {
		return err
	}
	if now, err := os.Stat(w.lock.Path()); err != nil || !os.SameFile(ours, now) {
		return problem.New(problem.Paused, "the worktree %s was deleted while in use", text.Line(w.Dir)).Then("belay resume")
	}
	return nil
}

// locked runs f on a worktree that has been reset.
func locked[T any](w *Worktree, f func() (T, error)) (none T, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.held(); err != nil {
		return none, err
	}
	if w.state == nil {
		return none, errNotReset
	}
	return f()
}

func (w *Worktree) do(f func() error) error {
	_, err := locked(w, func() (struct{}, error) { return struct{}{}, f() })
	return err
}

// Release gives the worktree back. Work that is still claimed and not pinned is
// saved; if that fails, the claim stays for the next holder. A second call does nothing.
func (w *Worktree) Release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.unlock()
	if w.held() == nil && !w.claim.Pinned && w.salvage(context.Background()) == nil && w.spare {
		_ = w.destroy() // what is left is reused, or cleaned
	}
}

func (w *Worktree) unlock() {
	w.state, w.seen = nil, nil
	_ = w.lock.Close() // the kernel drops the lock with the file
}

// destroy removes the state first, so that half a worktree is never saved as work.
func (w *Worktree) destroy() error {
	if err := fsutil.RemoveAll(w.own(stateFile)); err != nil {
		return err
	}
	return fsutil.RemoveAll(w.home)
}
