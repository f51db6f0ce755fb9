package remote

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/detect"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/sandbox"
)

// WhyLocal says what checks under these terms need of this machine, or is "" if a runner can take them.
// commits are those that they will see, besides the base.
func WhyLocal(ctx context.Context, repo *git.Repo, terms cleanroom.Terms, checks []plan.Check, commits ...string) (string, error) {
	s := terms.Sandbox
	switch {
	case terms.Unapproved:
		return "the plan is not approved yet", nil
	case len(terms.Copy) > 0:
		return "they need copied files", nil
	case len(s.Ports) > 0:
		return "they need a forwarded port", nil
	case s.Off:
		return "the sandbox is off", nil
	case s.UnixSockets:
		return "they may use this machine's sockets", nil
	case len(s.PassEnv) > 0:
		return "they need variables from sandbox.pass_env", nil
	case len(s.Readable)+len(s.Writable)+len(terms.Dependencies) > 0, namesOwnPath(repo, terms.Setup, checks):
		return "they need paths on this machine", nil
	case len(sandbox.LocalEnvironments(repo.Root)) > 0:
		return "they need the virtual environment in the checkout", nil
	case wantsLogins(terms) && sandbox.HasLogins(repo.Root):
		return "setup may need your logins to registries", nil
	case fsutil.Exists(filepath.Join(repo.CommonDir, "shallow")):
		return "a shallow clone cannot be pushed", nil
	case !fsutil.IsEmpty(filepath.Join(repo.CommonDir, "lfs", "objects")):
		return "they need Git LFS files", nil
	}
	names := []string{string(terms.Base) + ":.gitmodules"}
	for _, commit := range commits {
		names = append(names, commit+":.gitmodules")
	}
	found, err := repo.ReadObjects(ctx, names...)
	if slices.ContainsFunc(found, func(content []byte) bool { return len(content) > 0 }) {
		return "they need submodules", err
	}
	return "", err
}

// Takes gives a function that reports whether checks would be sent to runners.
func Takes(repo *git.Repo) func(context.Context, cleanroom.Terms, []plan.Check) bool {
	return func(ctx context.Context, terms cleanroom.Terms, checks []plan.Check) bool {
		why, err := WhyLocal(ctx, repo, terms, checks)
		return why == "" && err == nil
	}
}

func wantsLogins(terms cleanroom.Terms) bool {
	return slices.ContainsFunc(terms.Downloads, func(d detect.Download) bool { return d.Logins })
}

// namesOwnPath reports a command that spells out the path of the checkout, or of something in the user's home.
func namesOwnPath(repo *git.Repo, setup []string, checks []plan.Check) bool {
	commands := strings.Join(setup, "\n")
	for _, c := range checks {
		commands += "\n" + c.Run
	}
	home, _ := os.UserHomeDir() // With none, no command can name it.
	for _, word := range strings.FieldsFunc(commands, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=:;()<>|&", r) }) {
		if filepath.IsAbs(word) && (fsutil.Within(repo.Root, word) || len(home) > 1 && fsutil.Within(home, word)) {
			return true
		}
	}
	return false
}
