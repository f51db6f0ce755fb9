//go:build linux

// Package e2e tests runners through the real programs, a real Temporal server and a git daemon.
// The tests have a network of their own, and each runner another, joined to it by a link that can be cut.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"belay/internal/git/gittest"
	"belay/internal/scripted"
	"belay/internal/scripted/play"
	"belay/internal/testenv"
)

const (
	hub      = "10.77.0.1" // the tests' own address, as runners see it
	binVar   = "BELAY_TEST_PROGRAMS"
	patience = 90 * time.Second
)

var numbers atomic.Int32 // of links and ports, which parallel tests must not share

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	// The programs are built before the network goes.
	if os.Getenv(binVar) == "" {
		bin, err := filepath.Abs("../../bin/runner-test")
		for _, module := range []string{"..", "../.."} {
			build := exec.Command("go", "build", "-o", bin+"/", "./cmd/...")
			build.Dir, build.Stderr = module, os.Stderr
			err = errors.Join(err, build.Run())
		}
		if err = errors.Join(err, os.Setenv(binVar, bin)); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	gittest.Isolate()
	_ = os.Setenv("PATH", os.Getenv(binVar)+":"+os.Getenv("PATH")+":/usr/sbin:/sbin")
	// Without an address of its own, the bridge would take a new one as links come and go.
	testenv.Isolate(m, "ip link show hub >/dev/null 2>&1 || { ip link add hub address 02:00:00:00:00:01 type bridge; ip addr add "+hub+"/24 dev hub; ip link set hub up; }")
}

// lab is a server, a git remote, and a user with a repository.
type lab struct {
	t              *testing.T
	dir            string
	server, remote string
	temporal       *process
	user           *machine
	repo           string
	runners        map[string]*runner
}

// machine is a home directory, and the environment of its shell.
type machine struct {
	lab  *lab
	home string
	env  []string
}

// process writes both of its streams to a file.
type process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func port() string { return fmt.Sprint(20000 + 10*numbers.Add(1)) }

func newLab(t *testing.T) *lab {
	l := &lab{t: t, dir: testenv.Home(t), runners: map[string]*runner{}}
	l.repo, l.server = filepath.Join(l.dir, "repo"), net.JoinHostPort(hub, port())
	daemon := port()
	l.remote = "git://" + hub + ":" + daemon + "/exchange.git"
	l.user = l.newMachine("user")
	services := l.newMachine("services")
	l.startServer()
	// A check that runs hold.sh waits for a file that only a runner's own settings make readable.
	gittest.Sh(t, l.dir, `mkdir signals; git init -q --bare exchange.git; git init -q -b main repo; cd repo
		echo 'echo "holds $1 as $(cat /proc/sys/kernel/random/uuid)"; until [ -e '"$(dirname "$PWD")"'/signals/$1 ]; do sleep 0.1; done' >hold.sh
		git add .; git -c user.name=T -c user.email=t@example.com commit -qm First; git -c user.name=T -c user.email=t@example.com tag -am One v1`)
	services.start("git", "daemon", "--export-all", "--enable=receive-pack", "--listen="+hub, "--port="+daemon, "--base-path="+l.dir, l.dir)
	l.until("the git daemon", func() bool { return listens(hub + ":" + daemon) })
	l.until("the server", func() bool { return strings.Contains(l.temporal.output(), "Server:") })
	return l
}

func (l *lab) startServer() {
	found, _ := filepath.Glob("../../.tools/temporal-*/bin/temporal")
	if len(found) == 0 {
		l.t.Fatal("Temporal is not installed. Run: make -C runner temporal")
	}
	program, _ := filepath.Abs(found[len(found)-1])
	_, port, _ := net.SplitHostPort(l.server)
	m := l.newMachine("server")
	m.env = append(m.env, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	l.temporal = m.start(program, "server", "start-dev", "--headless", "--ip", "0.0.0.0", "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
}

func listens(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	return err == nil && conn.Close() == nil
}

func (l *lab) newMachine(name string) *machine {
	home := filepath.Join(l.dir, name)
	m := &machine{lab: l, home: home, env: []string{
		"HOME=" + home, "CODEX_HOME=" + filepath.Join(home, ".codex"), "PATH=" + filepath.Dir(testenv.Codex(l.t)) + ":" + os.Getenv("PATH"),
	}}
	l.write(filepath.Join(home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n")
	l.write(filepath.Join(home, ".codex", "config.toml"), "")
	m.configure(l.server, "plaintext = true")
	return m
}

// configure replaces the machine's settings. more goes on from the runners table.
func (m *machine) configure(server, more string) {
	m.lab.write(filepath.Join(m.home, ".config/belay/config.toml"),
		fmt.Sprintf("[runners]\nserver = %q\nremote = %q\nlost_after = \"4s\"\n%s\n", server, m.lab.remote, more))
}

func (l *lab) write(path, content string) {
	gittest.OK(l.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

// play starts the model that the user's Codex talks to.
func (l *lab) play(source string) {
	p := gittest.Must(play.Parse(source, l.dir))
	server := gittest.Must(scripted.Start(p.Reply))
	l.t.Cleanup(func() { p.Close(); server.Close() })
	gittest.OK(l.t, server.WriteHome(filepath.Join(l.user.home, ".codex")))
}

func (l *lab) release(names ...string) {
	for _, name := range names {
		l.write(filepath.Join(l.dir, "signals", name), "")
	}
}

func (l *lab) until(what string, done func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (m *machine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Dir = m.env, m.home
	if args[0] == "belay" && m == m.lab.user {
		cmd.Dir = m.lab.repo
	}
	return cmd
}

func (m *machine) start(args ...string) *process {
	t := m.lab.t
	log := gittest.Must(os.CreateTemp(m.home, "output-"))
	defer log.Close()
	p := &process{cmd: m.command(context.Background(), args...), log: log.Name(), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	gittest.OK(t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.done) }()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("%s\n%s", args, p.output())
		}
	})
	return p
}

func (p *process) output() string {
	data, _ := os.ReadFile(p.log)
	return string(data)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// expect waits for the process to exit with a code, having printed each pattern. It gives the output.
func (l *lab) expect(p *process, code int, patterns ...string) string {
	l.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		l.t.Fatalf("%s did not end", p.cmd.Args)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		l.t.Fatalf("%s exited with %d, not %d", p.cmd.Args, got, code)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(p.output()) {
			l.t.Fatalf("%s did not print %s", p.cmd.Args, pattern)
		}
	}
	return p.output()
}

func (l *lab) belay(args ...string) *process {
	return l.user.start(append([]string{"belay"}, args...)...)
}

// logs is what `belay logs` shows so far.
func (l *lab) logs(step string) string {
	out, _ := l.user.command(l.t.Context(), "belay", "logs", "--step", step).Output() // The run may not have begun.
	return string(out)
}

// live is what runners have printed for a step's checks that are under way.
func (l *lab) live(step string) (all string) {
	files, _ := filepath.Glob(filepath.Join(l.repo, ".git/belay/logs/*/live", step+".*"))
	for _, file := range files {
		data, _ := os.ReadFile(file) // Its check may have ended.
		all += string(data)
	}
	return all
}

// holder waits until a runner has started a step's check for the nth time. It names the runner, and that try.
func (l *lab) holder(step string, n int) (r *runner, try string) {
	l.t.Helper()
	pattern := regexp.MustCompile(`\(on (\w+)\).*\n.*holds ` + step + ` as ([0-9a-f-]+)`)
	l.until("the check of "+step, func() bool {
		if all := pattern.FindAllStringSubmatch(l.live(step), -1); len(all) >= n {
			r, try = l.runners[all[n-1][1]], all[n-1][2]
		}
		return r != nil
	})
	return r, try
}

// runner is belay-runner in a network namespace.
type runner struct {
	name, key, link string
	process         *process
}

// addRunners starts runners of one slot, and waits until they serve.
func (l *lab) addRunners(names ...string) (keys []string) {
	for _, name := range names {
		m, n := l.newMachine(name), numbers.Add(1)+1
		m.configure(l.server, fmt.Sprintf("plaintext = true\n[sandbox]\nreadable = [%q]", filepath.Join(l.dir, "signals")))
		r := &runner{name: name, link: fmt.Sprint("link", n), key: strings.TrimSpace(l.expect(m.start("belay-runner", "key"), 0))}
		r.process = m.start("unshare", "--net", "sh", "-ec", fmt.Sprintf(`
			ip link add eth0 type veth peer name %[1]s netns %[2]d
			nsenter --net=/proc/%[2]d/ns/net ip link set %[1]s master hub up
			ip addr add 10.77.0.%[3]d/24 dev eth0; ip link set eth0 up; ip link set lo up
			exec belay-runner serve --name %[4]s`, r.link, os.Getpid(), n, name))
		l.runners[name], keys = r, append(keys, r.key)
	}
	for _, name := range names {
		p := l.runners[name].process
		l.until(name, func() bool {
			select {
			case <-p.done:
				l.t.Fatalf("%s ended", name)
			default:
			}
			return strings.Contains(p.output(), "msg=serving")
		})
	}
	return keys
}

func (l *lab) trust(keys ...string) {
	l.expect(l.belay(append([]string{"config", "set", "runners.keys"}, keys...)...), 0)
}

func (l *lab) setLink(r *runner, state string) {
	gittest.Sh(l.t, l.dir, "ip link set "+r.link+" "+state)
}
