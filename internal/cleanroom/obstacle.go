package cleanroom

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/detect"
	"belay/internal/fsutil"
	"belay/internal/run"
	"belay/internal/sandbox"
)

// signs are the ways in which systems and runtimes word the errors that a sandbox causes.
// Codes are whole words in capitals, since ModuleNotFoundError has the letters of ENOTFOUND.
var signs = sync.OnceValue(func() (s struct{ refused, port, absent, readOnly, offline, path *regexp.Regexp }) {
	s.refused = regexp.MustCompile(`(?i)connection refused|\b(?-i:ECONNREFUSED)\b|(not|n't|unable to|failed to) connect|connection (failure|failed)`)
	// The last group keeps the 127 of "dial tcp 127.0.0.1:6379" from being taken for the port.
	s.port = regexp.MustCompile(`(?i)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1|port|tcp)\W{1,4}(\d{2,5})(?:[^\w.]|\.\D|\.?$)`)
	s.absent = regexp.MustCompile(`(?i)no such file|not ?found|\b(?-i:ENOENT)\b|(not|n't) (open|find|exist|load|access|read)|permission denied|not permitted`)
	s.readOnly = regexp.MustCompile(`(?i)read-only file system|\b(?-i:EROFS)\b`)
	s.offline = regexp.MustCompile(`(?i)\b(?-i:ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOTCACHED)\b|network is unreachable|failure in name resolution|` +
		`(not|n't) resolve host|no such host|UnknownHostException|GOPROXY=off|dial tcp: lookup|network (connectivity is|was) disabled`)
	s.path = regexp.MustCompile("'([^'\n]+)'|\"([^\"\n]+)\"|([^\\s:'\"`,()\\[\\]<>=]+)")
	return s
})

// findObstacle tells whether a command failed for want of something that the host
// has and the sandbox lacks. An error in the output only says where to look: the
// port must be listening, or the path must exist, outside the sandbox.
func (e *Env) findObstacle(ctx context.Context, failed run.CheckResult, p sandbox.Policy) *run.Obstacle {
	if fault := machineFault(failed); fault != nil || !failed.Sandboxed {
		return fault
	}
	if !p.Network && signs().refused.MatchString(failed.Tail) {
		named := failed.Tail
		if !signs().port.MatchString(named) { // Not every client says which port it tried.
			named = failed.Command + "\n" + strings.Join(e.confiner.Environ(p), "\n")
		}
		if port := unforwardedPort(named, p.Ports); port != "" {
			return &run.Obstacle{Kind: run.NeedsPort, Name: port}
		}
	}
	var inCheckout []string
	for line := range strings.Lines(failed.Tail) {
		readOnly := signs().readOnly.MatchString(line)
		if !readOnly && !signs().absent.MatchString(line) {
			continue
		}
		for _, path := range e.pathsIn(line, p) {
			if rel, inside := strings.CutPrefix(path, p.Checkout+"/"); inside {
				inCheckout = append(inCheckout, rel)
			} else if obstacle := e.obstacleAt(path, readOnly, p); obstacle != nil {
				return obstacle
			}
		}
	}
	if name := e.firstIgnored(ctx, inCheckout, p); name != "" {
		return &run.Obstacle{Kind: run.NeedsCopy, Name: name}
	}
	if !p.Network && signs().offline.MatchString(failed.Tail) {
		return &run.Obstacle{Kind: run.NeedsNetwork}
	}
	return nil
}

// machineFault tells whether the machine stopped a command. A crash, such as SIGSEGV or SIGABRT, is the command's own failure.
func machineFault(failed run.CheckResult) *run.Obstacle {
	const hangUp, interrupt, kill, terminate = 128 + 1, 128 + 2, 128 + 9, 128 + 15
	if failed.TimedOut {
		return nil
	}
	// Without a sandbox, every signal comes out as -1.
	if slices.Contains([]int{hangUp, interrupt, kill, terminate, -1}, failed.Exit) {
		return &run.Obstacle{Kind: run.Killed}
	}
	for line := range strings.Lines(strings.ToLower(failed.Tail)) {
		switch line = strings.TrimSpace(line); {
		// Go, Cargo and make outlive a child that is killed, and exit with a code of their own.
		case line == "signal: killed", strings.HasSuffix(line, "(signal: 9, sigkill: kill)"),
			strings.HasPrefix(line, "make") && (strings.HasSuffix(line, "] killed") || strings.HasSuffix(line, "] error 137")):
			return &run.Obstacle{Kind: run.Killed}
		case strings.Contains(line, "no space left on device"), strings.Contains(line, "disk quota exceeded"):
			return &run.Obstacle{Kind: run.DiskFull}
		}
	}
	return nil
}

// NeedsBase reports an obstacle that a change could well have brought about by
// itself, as by breaking a build whose output the checkout still has. It counts
// only if the same check meets it on the base too.
func NeedsBase(failed run.CheckResult) bool {
	o := failed.Obstacle
	return o != nil && (o.Kind == run.NeedsCopy || o.Kind == run.NeedsNetwork && !failed.InSetup)
}

// mayBeTheChanges reports an obstacle that is no obstacle if the check passes on
// the base. A broken change can name a path that this machine happens to have, or
// fail to start a server that the user is also running from the checkout.
func (e *Env) mayBeTheChanges(o *run.Obstacle) bool {
	return o != nil && (o.Kind == run.NeedsRead || o.Kind == run.NeedsWrite ||
		o.Kind == run.NeedsPort && servedFrom(e.host.repo.Root, o.Name))
}

// pathsIn gives each word and quotation of a line as a path of the host's.
func (e *Env) pathsIn(line string, p sandbox.Policy) (paths []string) {
	home, _ := os.UserHomeDir() // Redaction has made it ~.
	for _, match := range signs().path.FindAllStringSubmatch(line, 100) {
		word := strings.TrimRight(strings.TrimPrefix(match[1]+match[2]+match[3], "file://"), ".")
		if rest, ok := strings.CutPrefix(word, "~/"); ok {
			word = filepath.Join(home, rest)
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(e.confiner.Path(p), word)
		}
		if word = filepath.Clean(word); fsutil.Within(e.confiner.Path(p), word) {
			word = p.Checkout + word[len(e.confiner.Path(p)):]
		}
		paths = append(paths, word)
	}
	return paths
}

// obstacleAt judges a path outside the checkout that an error names.
func (e *Env) obstacleAt(path string, readOnly bool, p sandbox.Policy) *run.Obstacle {
	// The sandbox has its own of these, and no remedy should open the user's.
	home, _ := os.UserHomeDir()
	ownDirs := []string{p.Checkout, filepath.Join(home, ".cache"), "/tmp", "/var/tmp"}
	if p.Forbids(path) || fsutil.Within("/proc", path) || fsutil.Within("/dev", path) ||
		slices.ContainsFunc(ownDirs, func(dir string) bool { return fsutil.Within(path, dir) }) {
		return nil
	}
	if readOnly && !fsutil.IsDir(path) {
		path = filepath.Dir(path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil, readOnly && fsutil.Within(path, p.Checkout):
		return nil
	case readOnly:
		return &run.Obstacle{Kind: run.NeedsWrite, Name: path}
	case e.confiner.Reveals(p, path):
		return nil
	case info.Mode()&fs.ModeSocket != 0:
		return &run.Obstacle{Kind: run.NeedsSocket, Name: path}
	}
	return &run.Obstacle{Kind: run.NeedsRead, Name: path}
}

// firstIgnored gives the first of names that is an ignored file of the checkout which the worktree lacks, or "".
func (e *Env) firstIgnored(ctx context.Context, names []string, p sandbox.Policy) string {
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(p.Checkout, name))
		return err != nil || info.IsDir() || fsutil.Exists(filepath.Join(p.Dir, name)) || detect.IsDependency(name)
	})
	ignored, _ := e.host.repo.Ignored(ctx, names) // Without an answer, the failure stands as it is.
	for _, name := range names {
		if ignored[name] {
			return name
		}
	}
	return ""
}
