package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"belay/internal/proc"
	"belay/internal/scripted"
	"belay/internal/text"
)

// site is one contender's repository, private home and scripted model.
type site struct {
	*lab
	root, repo string
	env        []string // further variables
	server     *scripted.Server
	requests   atomic.Int64
	out        bytes.Buffer // what the last command printed
}

type script func(scripted.Request) scripted.Reply

// site makes a repository of so many files, for a user who has run Codex before.
func (l *lab) site(name string, files int, model script) (*site, error) {
	root, err := os.MkdirTemp(l.dir, name+"-")
	if err != nil {
		return nil, err
	}
	s := &site{lab: l, root: root, repo: filepath.Join(root, "repo")}
	s.server, err = scripted.Start(func(r scripted.Request) scripted.Reply {
		s.requests.Add(1)
		if r.Prompt == greeting {
			return scripted.Say("Hello.")
		}
		return model(r)
	})
	if err != nil {
		return nil, err
	}
	l.sites = append(l.sites, s)
	return s, inOrder(
		func() error { return s.server.WriteHome(s.path("home/.codex")) },
		func() error { return s.write("home/.gitconfig", gitConfig) },
		func() error { return s.populate(files) },
		s.does(l.native, "exec", greeting),
	)
}

const greeting = "Say hello."

// Background maintenance would run during another contender's turn.
const gitConfig = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func (s *site) write(name, content string) error {
	return os.WriteFile(s.path(name), []byte(content), 0o600)
}

// command inherits only PATH, so no login, proxy or setting of the user's reaches a contender.
func (s *site) command(args ...string) proc.Cmd {
	return proc.Cmd{Args: args, Dir: s.repo, Env: append([]string{
		"PATH=" + filepath.Dir(s.launcher) + ":" + os.Getenv("PATH"),
		"HOME=" + s.path("home"), "CODEX_HOME=" + s.path("home/.codex"),
		"GIT_CONFIG_NOSYSTEM=1", "LANG=C.UTF-8", "TERM=xterm-256color",
	}, s.env...)}
}

func (s *site) run(args ...string) error { return s.feed("", args...) }

func (s *site) feed(input string, args ...string) error {
	c := s.command(args...)
	if input != "" {
		c.Stdin = strings.NewReader(input)
	}
	s.out.Reset()
	c.Stdout = &s.out
	if err := proc.Run(s.ctx, c); err != nil {
		return fmt.Errorf("%s: %w\n%s", text.Clip(strings.Join(args, " "), 300), err, s.tail())
	}
	return nil
}

func (s *site) tail() string {
	return text.Block(string(s.out.Bytes()[max(0, s.out.Len()-1500):]))
}

// does gives a command as a step.
func (s *site) does(args ...string) func() error {
	return func() error { return s.run(args...) }
}

// exits gives as a step a command that must fail with a code.
func (s *site) exits(want int, args ...string) func() error {
	return func() error {
		err := s.run(args...)
		if code, _ := proc.ExitCode(err); code != want {
			return errors.Join(fmt.Errorf("%s did not exit with %d", strings.Join(args, " "), want), err)
		}
		return nil
	}
}

// printed gives a step that looks for a text in the last command's output.
func (s *site) printed(want string) func() error {
	return func() error {
		if !bytes.Contains(s.out.Bytes(), []byte(want)) {
			return fmt.Errorf("the output lacks %q:\n%s", want, s.tail())
		}
		return nil
	}
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if step == nil {
			continue
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// all makes one step of several.
func all(steps ...func() error) func() error {
	return func() error { return inOrder(steps...) }
}
