package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/git"
)

const (
	// LargestNewFile is the size past which a new file is stored only if it was asked for by name.
	LargestNewFile = 100 << 20

	largestExtra = 8 << 20 // bytes in a file that is stored beside a snapshot
	mostExtras   = 200     // such files, of each kind
	mostOthers   = 30      // files in an ignored directory that are not new source; with more, a tool made it
)

// Capture is a snapshot, and what else was made in the worktree that someone may miss.
type Capture struct {
	Tree git.Hash
	// Ignored adds the new files that git ignores, and that look like source which was written by hand.
	Ignored []git.Change
	// InSubmodules names the files that were changed, deleted or added inside submodules.
	InSubmodules []string
	// SubmoduleFiles puts those that still exist in place of their submodule.
	SubmoduleFiles []git.Change
	TooLarge       map[string]int64 // the sizes of new files that were not stored
	TooDeep        []string         // new directories that nest too deep to be read
}

// Capture is Snapshot for the end of a turn. named says whether a file was asked for by its
// exact path. patched lists files that an agent wrote itself, so that no tool can have made them.
func (w *Worktree) Capture(ctx context.Context, named func(path string) bool, patched []string) (Capture, error) {
	return locked(w, func() (c Capture, _ error) {
		d, added, err := w.scanWork(ctx)
		if err != nil {
			return c, err
		}
		kept := setOf(added)
		ignored := w.ignoredSources(d, kept, named)
		for _, name := range patched {
			if s, isNew := d.added[name]; isNew && s.Mode.IsRegular() && !kept[name] && !w.state.inModule(name) && !inGitDir(name) {
				ignored = append(ignored, name)
			}
		}
		slices.Sort(ignored)
		if c.Ignored, err = w.storeExtras(ctx, slices.Compact(ignored)); err != nil {
			return c, err
		}
		c.TooLarge, c.TooDeep = map[string]int64{}, w.tooDeep(d)
		deep := setOf(c.TooDeep)
		added = slices.DeleteFunc(added, func(name string) bool {
			if size := d.added[name].Size; size > LargestNewFile && !named(name) {
				c.TooLarge[name] = size
			}
			return c.TooLarge[name] > 0 || enclosing(deep, name) != ""
		})
		if c.Tree, err = w.storeWork(ctx, d, added); err != nil {
			return c, err
		}
		if c.InSubmodules, err = w.submoduleEdits(ctx, d); err != nil {
			return c, err
		}
		c.SubmoduleFiles, err = w.storeSubmoduleFiles(ctx, c.InSubmodules)
		return c, err
	})
}

// tooDeep gives the directories that the scan did not enter, each by as much of its path as a message has room for.
func (w *Worktree) tooDeep(d *drift) []string {
	const shown = 200
	found := map[string]bool{}
	for name, s := range d.added {
		if s == tooDeep {
			for len(name) > shown && strings.Contains(name, "/") && !w.state.tracksUnder(path.Dir(name)) {
				name = path.Dir(name)
			}
			found[name] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (s *state) tracksUnder(dir string) bool {
	for name := range s.Tracked {
		if len(name) > len(dir) && name[len(dir)] == '/' && name[:len(dir)] == dir {
			return true
		}
	}
	return false
}

// ignoredSources picks, from the added files that a snapshot leaves out, those that no tool seems to have made.
// It judges a new directory as a whole: a tool's has many files that are not source, or only files that are named after tracked ones.
func (w *Worktree) ignoredSources(d *drift, kept map[string]bool, named func(string) bool) (sources []string) {
	var left []string
	for name, s := range d.added {
		if !kept[name] && s.Mode.IsRegular() && !w.state.inModule(name) && !inToolDir(name) {
			left = append(left, name)
		}
	}
	if !slices.ContainsFunc(left, isSourceName) {
		return nil
	}
	dirs, stems := map[string]bool{}, map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(kept)), maps.Keys(w.state.Tracked)) {
		addParents(dirs, name)
		stems[stem(name)] = true
	}
	groups := map[string][]string{}
	for _, name := range left {
		top := name
		for dir := range parents(name) {
			if !dirs[dir] {
				top = dir
			}
		}
		groups[top] = append(groups[top], name)
	}
	for _, names := range groups {
		var original int
		for _, name := range names {
			if isSourceName(name) && !stems[stem(name)] {
				original++
			}
		}
		written := original > 0 && len(names)-original <= mostOthers
		sources = append(sources, slices.DeleteFunc(names, func(name string) bool { return !isSourceName(name) || !written && !named(name) })...)
	}
	return sources
}

func stem(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

func inToolDir(name string) bool {
	for dir := range strings.SplitSeq(path.Dir(name), "/") {
		switch dir {
		case "node_modules", "__pycache__", "site-packages", "venv", "vendor", "dist", "coverage", "htmlcov", "lcov-report", "CMakeFiles":
			return true
		}
		if len(dir) > 1 && dir[0] == '.' {
			return true
		}
	}
	return false
}

func isSourceName(name string) bool {
	switch path.Ext(name) {
	case ".go", ".py", ".rb", ".rs", ".php", ".java", ".kt", ".scala", ".swift", ".cs", ".c", ".h", ".cc", ".cpp", ".hpp", ".m",
		".ex", ".exs", ".erl", ".hs", ".lua", ".dart", ".zig", ".sh", ".sql", ".proto", ".tf", ".vue", ".svelte", ".jsx", ".tsx", ".js", ".mjs", ".cjs":
		return true
	case ".ts":
		return !strings.HasSuffix(name, ".d.ts")
	}
	return false
}

// storeExtras stores regular files as they are, and gives the changes that add them to a tree.
func (w *Worktree) storeExtras(ctx context.Context, names []string) (changes []git.Change, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range names[:min(len(names), mostExtras)] {
		if w.obstacle(name) != "" {
			continue
		}
		info, err := root.Lstat(name)
		if fsutil.IgnoreMissing(err) != nil {
			return nil, err
		}
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o400 == 0 || info.Size() > largestExtra {
			continue
		}
		data, err := root.ReadFile(name)
		if err != nil {
			return nil, err
		}
		c := git.Change{Path: name, NewMode: "100644"}
		if info.Mode()&0o100 != 0 {
			c.NewMode = "100755"
		}
		if c.NewID, err = w.repo.WriteBlob(ctx, data); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func (w *Worktree) storeSubmoduleFiles(ctx context.Context, edits []string) ([]git.Change, error) {
	changes, err := w.storeExtras(ctx, edits)
	for dir, m := range w.state.Modules {
		if slices.ContainsFunc(changes, func(c git.Change) bool { return strings.HasPrefix(c.Path, dir+"/") }) {
			changes = append(changes, git.Change{Path: dir, OldMode: git.ModeSubmodule, OldID: m.Commit})
		}
	}
	return changes, err
}
