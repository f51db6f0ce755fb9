package cleanroom

import (
	"path"

	"belay/internal/detect"
	"belay/internal/git"
)

// inputs are the files of a tree that a setup depended on. Its result is good
// for any tree that differs only in other files.
//
// No list of file names can say what a postinstall script or a build reads. So
// belay watches which files setup opens.
type inputs struct {
	All   bool            `json:"all,omitempty"` // what it read is unknown, or it read git's history or index
	Files map[string]bool `json:"files,omitempty"`
	// Dirs has every directory of the tree, and says whether setup listed it or opened a file in it.
	Dirs map[string]bool `json:"dirs,omitempty"`
}

func (in *inputs) addFile(name string) {
	if in.Files == nil {
		in.Files = map[string]bool{}
	}
	in.Files[name] = true
}

// include reports whether a change could make setup give another result.
func (in inputs) include(c git.Change) bool {
	switch {
	case in.All, in.Files[c.Path], detect.IsLockFile(c.Path), path.Base(c.Path) == ".gitattributes", c.NewMode == git.ModeSubmodule:
		return true
	case c.Symlink(), c.OldMode == git.ModeSymlink: // Following a link does not open it.
		return true
	case c.OldMode == c.NewMode:
		return false
	}
	// Looking for a file opens nothing. So one that comes or goes counts wherever setup was at work.
	for dir := path.Dir(c.Path); ; dir = path.Dir(dir) {
		if used, known := in.Dirs[dir]; known || dir == "." {
			return used
		}
	}
}

// recordingReads runs f, and adds to in the files of the worktree that any process opens meanwhile.
func (w *Worktree) recordingReads(in *inputs, f func() error) error {
	dirs, err := w.Pooled.TrackedDirs()
	if err != nil {
		return err
	}
	if in.Dirs == nil {
		in.Dirs = map[string]bool{}
	}
	for _, dir := range dirs {
		if !in.Dirs[dir] {
			in.Dirs[dir] = false
		}
	}
	history := path.Join(".git", git.AlternatesFile)
	stop := watchOpens(w.Pooled.Dir, append(dirs, ".git", path.Dir(history)), func(dir, file string) {
		if _, tracked := in.Dirs[dir]; tracked {
			in.Dirs[dir] = true
		}
		if file != "" {
			in.addFile(path.Join(dir, file))
		}
	})
	err = f()
	complete := stop()
	in.All = in.All || !complete || in.Files[history] || in.Files[".git/index"]
	return err
}
