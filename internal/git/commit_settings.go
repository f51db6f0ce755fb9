package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// signPatience is how long signing may take, which leaves time to touch a key or answer a dialog.
const signPatience = time.Minute

// CommitSettings are the user's settings for `git commit`.
type CommitSettings struct {
	Sign     bool
	HooksDir string // absolute; it need not exist
	// NamedHooks are by event. Git runs them, in order, before the hook in HooksDir.
	NamedHooks map[string][]NamedHook
}

// CommitSettings reads them from git's configuration files.
func (r *Repo) CommitSettings(ctx context.Context) (CommitSettings, error) {
	s := CommitSettings{HooksDir: filepath.Join(r.CommonDir, "hooks")}
	records, err := r.git("config", "-z", "--show-scope", "--get-regexp", `^(commit\.gpgsign|core\.hookspath|hook\..+\.(command|event|enabled))$`).records(ctx)
	if err != nil && !saidNo(err) {
		return s, fmt.Errorf("cannot read git's settings: %w", err)
	}
	hooks := newNamedHooks()
	for pair := range slices.Chunk(records, 2) {
		key, value, hasValue := strings.Cut(pair[1], "\n")
		isTrue := !hasValue || !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
		switch {
		case pair[0] == "command": // It is one of belay's own.
		case key == "commit.gpgsign":
			s.Sign = isTrue
		case strings.HasPrefix(key, "hook."):
			hooks.set(strings.TrimPrefix(key, "hook."), value, isTrue)
		case strings.HasPrefix(value, "~/"):
			s.HooksDir = filepath.Join(os.Getenv("HOME"), value[2:])
		case filepath.IsAbs(value):
			s.HooksDir = filepath.Clean(value)
		default:
			s.HooksDir = filepath.Join(r.Root, value)
		}
	}
	s.NamedHooks = hooks.enabled(r.Version)
	return s, nil
}

// Signing gives the same repository, whose Commit signs with the user's key.
func (r *Repo) Signing() *Repo {
	signing := *r
	signing.signs = true
	return &signing
}

// commitSigned never lets ssh-keygen ask for a passphrase, and waits only so long for any other program.
func commitSigned(ctx context.Context, c call) (Hash, error) {
	tooSlow := errors.New("the key was not unlocked within " + text.Duration(signPatience))
	bounded, cancel := context.WithTimeoutCause(ctx, signPatience, tooSlow)
	defer cancel()
	id, err := c.setenv("SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false").hash(bounded)
	if err == nil || ctx.Err() != nil {
		return id, err
	}
	cause := err.Error()
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		cause = exit.Stderr
	}
	return "", problem.New(problem.Paused, "commit.gpgsign is on, and git cannot sign unattended: %s. "+
		"Unlock your key in its agent, as with ssh-add, or turn signing off for this repository", text.Clip(text.Line(cause), 400)).
		Then("git commit-tree -S -m test 'HEAD^{tree}'")
}

// Committer is the user as a sign-off names them: "Name <address>".
func (r *Repo) Committer(ctx context.Context) (string, error) {
	ident, err := r.git("var", "GIT_COMMITTER_IDENT").line(ctx)
	if err != nil {
		return "", identityFailure(err)
	}
	return ident[:strings.LastIndexByte(ident, '>')+1], nil
}

// RecentMessages gives the messages of the last n commits that are not merges, newest first.
func (r *Repo) RecentMessages(ctx context.Context, commit Hash, n int) ([]string, error) {
	out, err := r.git("rev-list", "--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=%B%x00",
		"--max-count="+strconv.Itoa(n), "--end-of-options", string(commit), "--").line(ctx)
	if err != nil {
		return nil, err
	}
	var messages []string
	for message := range strings.SplitSeq(out, "\x00") {
		if message = strings.TrimSpace(message); message != "" {
			messages = append(messages, message)
		}
	}
	return messages, nil
}
