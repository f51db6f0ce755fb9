package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/forge/giteatest"
	"belay/internal/scripted"
	"belay/internal/text"
)

// lifeSize is one input of the benchmark of a branch's life.
type lifeSize struct {
	name                     string
	files, commits, comments int
	packages                 int // that setup installs, of packageFiles files each
}

// life is a repository in which branches go from a gate to a merge.
type life struct {
	*site
	lifeSize
	forge  *giteatest.Server
	branch string
	serial int // makes each new name and edit differ from the last
	rows   field
}

const (
	askTask      = "Ask before you edit"
	lifeCheck    = "grep -q good " + changed
	packageFiles = 100
	packageBytes = 10 << 10 // of each file
)

func benchLife(l *lab) error {
	small := lifeSize{name: "Small", files: tinyFiles, commits: 2, comments: 2 * roundComments}
	commits, comments, files, packages := small, small, small, small
	commits.commits, comments.comments, files.files, packages.packages = l.size(200), max(l.size(500), small.comments), l.size(100_000), l.size(1000)
	commits.name, comments.name, files.name = count(commits.commits)+" commits", count(comments.comments)+" comments", count(files.files)+" files"
	packages.name = fmt.Sprintf("`node_modules` of %s MB", count(packages.packages*packageFiles*packageBytes/1e6))

	forge, err := l.startGitea()
	if err != nil {
		return err
	}
	head, peaks := []string{"Command"}, []string{"Peak RSS of any belay process"}
	var columns []field
	for _, size := range []lifeSize{small, commits, comments, files, packages} {
		rows, peak, err := l.live(size, forge)
		if err != nil {
			_ = forge.Stop() // The first error says more.
			return fmt.Errorf("%s: %w", size.name, err)
		}
		head, peaks, columns = append(head, size.name), append(peaks, mebibytes(peak.own)), append(columns, rows)
	}
	l.section("A branch's life (`life`)", "Medians of %d rounds. The small input has %d files, %d commits, %d comments and no setup; each other one is larger in one way.",
		l.roundsOr(1), small.files, small.commits, small.comments)
	l.table(head, append(medians(columns), peaks)...)
	return forge.Stop()
}

// live times every command on one input, and then deletes that.
func (l *lab) live(size lifeSize, forge *giteatest.Server) (rows field, peak memory, err error) {
	s, err := l.site("life", size.files, solveLife)
	if err != nil {
		return nil, peak, err
	}
	b := &life{site: s, lifeSize: size, forge: forge}
	if err := inOrder(b.addSettings, b.publishRepository, b.settle); err != nil {
		return nil, peak, err
	}
	err = peak.sample(250*time.Millisecond, func() error {
		err := b.time("`belay doctor --checks`, first run", b.does(b.belay, "doctor", "--checks"), b.printed("test -e "+b.needed()))
		for round := 0; round < l.roundsOr(1) && err == nil; round++ {
			err = inOrder(b.byCommands, b.byTools)
		}
		return err
	})
	if err == nil && !l.keep {
		err = os.RemoveAll(s.root)
	}
	return b.rows, peak, err
}

// time adds one measurement to the row of that name. With -keep it leaves a trace of the command.
func (b *life) time(name string, work func() error, checks ...func() error) error {
	at := slices.IndexFunc(b.rows, func(c *contender) bool { return c.name == name })
	if at < 0 {
		at, b.rows = len(b.rows), append(b.rows, &contender{name: name, site: b.site})
	}
	c := b.rows[at]
	c.work, c.check = work, all(checks...)
	return c.try(func(work func() error) error {
		before, env := childrenCPU(), b.env
		if b.keep {
			b.env = append(slices.Clip(env), "BELAY_DEBUG="+b.path(text.Slug(name, 60)+".trace"))
		}
		err := c.clock(work)
		b.env = env
		fmt.Fprintf(os.Stderr, "bench: %s: %s: %s, %s of CPU\n", b.name, name, duration(c.times[len(c.times)-1]), duration(childrenCPU()-before))
		return err
	})
}

// timed gives time as a step.
func (b *life) timed(name string, work func() error, checks ...func() error) func() error {
	return func() error { return b.time(name, work, checks...) }
}

// timedCommand is a step that times belay with some arguments. Its row is named by words alone.
func (b *life) timedCommand(words string, rest []string, checks ...func() error) func() error {
	return b.timed("`belay "+words+"`", b.does(slices.Concat([]string{b.belay}, strings.Fields(words), rest)...), checks...)
}

// byCommands takes a new branch through the command line.
func (b *life) byCommands() error {
	if err := b.newBranch(); err != nil {
		return err
	}
	yes, added := []string{"--yes"}, b.file("amended")
	openDashboard, closeDashboard := b.firstFrame("finalized")
	return inOrder(
		b.timedCommand("gate", []string{b.branch, "--check", lifeCheck, "--yes"}, b.finalizedWith(b.commits)),
		b.timedCommand("amend", []string{writeTask + added, "--scope", "src", "--yes"}, b.finalizedWith(b.commits+1)),
		b.moveMain,
		b.timedCommand("rebase", yes, b.finalizedWith(b.commits+1), b.contains(b.branch, "main")),
		b.timedCommand("status", nil, b.printed("finalized")),
		b.timedCommand("diff", nil, b.printed(added)),
		b.timedCommand("receipt", nil, b.printed(added)),
		b.timed("The dashboard's first frame", openDashboard, closeDashboard),
		b.timedCommand("try", []string{"--", "cat", added, b.needed()}, b.printed("good")),
		b.timedCommand("verify --onto", []string{"main", "--commit", b.branch}, b.printed("is verified")),
		b.timedCommand("doctor --checks", nil, b.printed("test -e "+b.needed())),
		b.exits(4, b.belay, "amend", askTask, "--yes"),
		b.timedCommand("answer", []string{writeTask + b.file("answered"), "--yes"}),
		b.does(b.belay, "resume", "--yes"), b.finalizedWith(b.commits+2),
		b.timedCommand("pr", yes, b.printed("Opened"), b.pushed),
		b.comment,
		b.timed("`belay pr --follow`, one round", b.exits(3, b.belay, "pr", "--follow", "--rounds", "1", "--interval", "200ms", "--yes"),
			b.finalizedWith(b.commits+3), b.pushed, b.replied),
		b.moveMain,
		b.timedCommand("finalize --merge", yes, b.merged),
	)
}

// solveLife is solve with a worker that may ask first, and that answers a round's comments.
func solveLife(r scripted.Request) scripted.Reply {
	switch {
	case isReview(r):
		return solve(r)
	case strings.Contains(r.Prompt, commentText):
		return answerComments(r)
	case r.Step == 0 && strings.Contains(r.Prompt, askTask) && !strings.Contains(r.Prompt, "/answered.txt"):
		return scripted.Say(`{"outcome":"blocked","question":"Which file?"}`)
	}
	return solve(r)
}

// needed is a file that the repository's check needs. If there is a setup, it is the last that setup makes.
func (b *life) needed() string {
	if b.packages == 0 {
		return changed
	}
	return fmt.Sprintf("node_modules/p%d/f%02d.js", b.packages, packageFiles-1)
}

// addSettings commits the checks, the key that verify trusts and any setup, which copies one package many times.
func (b *life) addSettings() error {
	files := map[string]string{"belay.toml": fmt.Sprintf("checks = [\"test -e %s\"]\n", b.needed()), ".gitignore": "node_modules\n", "moved.txt": ""}
	if b.packages > 0 {
		files["belay.toml"] += fmt.Sprintf("setup = [\"mkdir node_modules && seq %d | xargs -I@ cp -r package node_modules/p@\"]\n", b.packages)
		for i := range packageFiles {
			files[fmt.Sprintf("package/f%02d.js", i)] = strings.Repeat(fmt.Sprintf("// The file %03d\n", i), packageBytes/16)
		}
	}
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(b.path("repo/"+name)), 0o700); err != nil {
			return err
		}
		if err := b.write("repo/"+name, content); err != nil {
			return err
		}
	}
	return b.run("sh", "-ec", `mkdir .belay; "$0" key > .belay/allowed_signers; git add -A; git commit -qm Settings`, b.belay)
}

// newBranch writes commits as a person would. Each adds a file, and changes one that they all share.
func (b *life) newBranch() error {
	b.serial++
	b.branch = fmt.Sprint("topic", b.serial)
	var stream strings.Builder
	for i := range b.commits {
		subject := fmt.Sprint("Add part ", i)
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata %d\n%s\n", b.branch, len(subject), subject)
		if i == 0 {
			stream.WriteString("from refs/heads/main\n")
		}
		content := fmt.Sprintf("good, in part %d of %s\n", i, b.branch)
		for _, path := range []string{changed, b.file(fmt.Sprint("part", i))} {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	return b.feed(stream.String(), "git", "fast-import", "--quiet")
}

// file is the path of one that the branch adds.
func (b *life) file(name string) string { return "src/" + b.branch + "/" + name + ".txt" }

func (b *life) moveMain() error {
	b.serial++
	return b.run("sh", "-ec", `echo "$0" > moved.txt; git commit -qm "Move on" moved.txt; git push -q origin main`, fmt.Sprint(b.serial))
}

// finalizedWith checks that the latest run has a receipt for the branch, and that this has so many commits.
func (b *life) finalizedWith(commits int) func() error {
	return func() error {
		status, err := b.status()
		if err != nil {
			return err
		}
		return inOrder(b.printed(`"state":"finalized"`),
			b.does("git", "rev-parse", b.branch), b.printed(string(status.Tip)),
			b.does("sh", "-c", `echo "<$(git rev-list --count "main..$0")>"`, b.branch), b.printed(fmt.Sprint("<", commits, ">")))
	}
}

func (b *life) contains(tip, commit string) func() error {
	return b.does("git", "merge-base", "--is-ancestor", commit, tip)
}

// merged checks that the checkout has the branch's work, and still has main's own last change.
func (b *life) merged() error {
	return inOrder(b.does("git", "diff", "--name-only", b.branch, "--"), func() error {
		if b.out.String() != "moved.txt\n" {
			return fmt.Errorf("main differs from %s in:\n%s", b.branch, b.tail())
		}
		return nil
	})
}
