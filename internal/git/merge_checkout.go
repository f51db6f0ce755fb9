package git

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/problem"
	"belay/internal/proc"
)

// checkoutUpdate is a move of the user's checkout. It is kept in a file from before git
// starts until git has finished, so that the next move can tell git's writes from the user's edits.
type checkoutUpdate struct {
	From Hash `json:"from"`
	To   Hash `json:"to"`
}

// updateCheckout runs the command that makes an update, and first mends what an unfinished one left.
func (r *Repo) updateCheckout(ctx context.Context, u checkoutUpdate, command call) error {
	record := filepath.Join(r.gitDir, "belay-update")
	lock := flock.New(record + ".flock")
	defer lock.Close()
	if held, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the checkout: %w", err)
	} else if !held {
		return problem.New(problem.Paused, "another belay is updating %s", r.Root)
	}
	unfinished, err := r.removeUnfinished(ctx, record, u.From)
	if err != nil {
		return fmt.Errorf("cannot mend an earlier update of the checkout: %w", err)
	}
	if err := r.restoreMissing(ctx, unfinished); err != nil {
		return err
	}
	if u.From != u.To {
		data, _ := json.Marshal(u) // Two strings always encode.
		if err := os.WriteFile(record, data, 0o600); err != nil {
			return fmt.Errorf("cannot note the update of the checkout: %w", err)
		}
		if err = command.do(ctx); err != nil && !refused(err) {
			return err
		}
	}
	if removeErr := os.Remove(record); !errors.Is(removeErr, fs.ErrNotExist) {
		return errors.Join(err, removeErr)
	}
	return err
}

// refused tells that git declined before it wrote anything. It says so only in words.
func refused(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && slices.ContainsFunc([]string{"\nAborting", "\nPlease ", "would lose", ".lock': File exists", "unmerged", "resolve your current index", "cannot switch branch"},
		func(phrase string) bool { return strings.Contains(exit.Stderr, phrase) })
}

// removeUnfinished deletes the files that the recorded update had written, in whole or in part, and gives
// every path that it was to change. A file with any other content is the user's edit, and stays.
func (r *Repo) removeUnfinished(ctx context.Context, record string, head Hash) (paths []string, err error) {
	began, err := os.Stat(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(record)
	if err != nil {
		return nil, err
	}
	// Git starts only once the record is whole. After another commit, the user has dealt with it.
	var u checkoutUpdate
	if json.Unmarshal(data, &u) != nil || head != u.From && head != u.To {
		return nil, nil
	}
	// Git takes this lock as it starts, and writes to it only after the last file.
	indexLock := filepath.Join(r.gitDir, "index.lock")
	if info, err := os.Stat(indexLock); err == nil && info.Size() == 0 && info.ModTime().Sub(began.ModTime()).Abs() < time.Minute {
		if err := os.Remove(indexLock); err != nil {
			return nil, err
		}
	}
	changes, err := r.Changes(ctx, u.From, u.To)
	if err != nil {
		return nil, err
	}
	dirty, err := r.Dirty(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		paths = append(paths, c.Path)
		if _, edited := slices.BinarySearch(dirty, c.Path); c.Deleted() || !edited && !c.Added() {
			continue
		}
		written, err := r.wroteFile(ctx, c)
		if err == nil && written {
			err = os.Remove(filepath.Join(r.Root, c.Path))
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// wroteFile reports whether the checkout has a change's new content, or the start of it.
func (r *Repo) wroteFile(ctx context.Context, c Change) (bool, error) {
	path := filepath.Join(r.Root, c.Path)
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() || c.NewMode == ModeSubmodule {
		return false, nil // Whatever is in the way, git names it.
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		if err != nil {
			return false, err
		}
		want, err := r.git("cat-file", "blob", string(c.NewID)).run(ctx)
		return target == string(want), err
	}
	have, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	want, err := r.git("cat-file", "--filters", "--path="+c.Path, string(c.NewID)).run(ctx)
	return bytes.HasPrefix(want, have), err
}

// restoreMissing writes those of paths that the index has and the checkout lacks.
func (r *Repo) restoreMissing(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	missing, err := r.git("ls-files", "-z", "--deleted").records(ctx)
	if err != nil {
		return err
	}
	slices.Sort(paths)
	missing = slices.DeleteFunc(missing, func(path string) bool {
		_, wanted := slices.BinarySearch(paths, path)
		return !wanted
	})
	if len(missing) == 0 {
		return nil
	}
	return r.git("checkout-index", "--index", "--force", "-z", "--stdin").input(terminated(missing)).do(ctx)
}
