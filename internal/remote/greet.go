package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/run"
	"belay/internal/text"
)

// greetTimeout bounds each use of the git remote in a greeting.
const greetTimeout = 30 * time.Second

// Answer is what one runner said to a greeting.
type Answer struct {
	Runner  run.Runner
	Trusted bool
	Problem error // why it could not take a job, apart from trust
}

// Greeting is a ref on the git remote that runners are asked to find.
type Greeting struct {
	settings config.Runners
	exchange git.Exchange
	ticket   Ticket
}

// NewGreeting proves that the git remote takes a push. It sends nothing of the repository.
func NewGreeting(ctx context.Context, repo *git.Repo, settings config.Runners) (*Greeting, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, greetTimeout, errors.New("the git remote does not answer"))
	defer cancel()
	blob, err := repo.WriteBlob(ctx, nil)
	if err != nil {
		return nil, err
	}
	g := &Greeting{settings, repo.Exchange(settings.Remote), Ticket{ID: newID(), Project: projectOf(repo), Commit: blob}}
	return g, g.exchange.Push(ctx, string(blob)+":"+g.ticket.jobRef())
}

// Close deletes the greeting's ref.
func (g *Greeting) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = g.exchange.Delete(ctx, g.ticket.jobRef()) // Runners delete what is left.
}

// Send gives the answer of each runner that serves the queue, by name.
func (g *Greeting) Send(ctx context.Context) (answers []Answer, err error) {
	reply, err := Call{Settings: g.settings, Greeting: &g.ticket}.send(ctx, func(Feed) {})
	if err != nil {
		return nil, err
	}
	for _, signed := range reply.Answers {
		statement, by, err := signed.open(g.ticket.ID)
		switch {
		case err != nil:
		case statement.Version != install.Version:
			err = fmt.Errorf("it is version %s, and belay is %s; they must be the same", text.Clip(text.Line(statement.Version), 40), install.Version)
		case statement.Problem != "":
			err = errors.New(text.Clip(text.Line(statement.Problem), 800))
		}
		answers = append(answers, Answer{Runner: by, Trusted: slices.Contains(g.settings.Keys, by.Key), Problem: err})
	}
	slices.SortFunc(answers, func(a, b Answer) int { return cmp.Compare(a.Runner.Name, b.Runner.Name) })
	return answers, nil
}

// Greet says who the runner is, and whether it shares a git remote with the caller and can push to it.
func (w *Worker) Greet(ctx context.Context, t Ticket) (Signed, error) {
	if !t.valid() {
		return Signed{}, errors.New("the greeting's name is malformed")
	}
	statement := w.statement(t.ID)
	if err := w.tryRemote(ctx, t); err != nil {
		statement.Problem = err.Error()
	}
	return statement.sign(w.signer)
}

func (w *Worker) tryRemote(ctx context.Context, t Ticket) error {
	ctx, cancel := context.WithTimeoutCause(ctx, greetTimeout, errors.New("its git remote does not answer"))
	defer cancel()
	exchange := w.own.Exchange(w.config.Settings.Runners.Remote)
	refs, err := exchange.List(ctx, t.jobRef())
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		return errors.New("its runners.remote is not the repository that yours is")
	}
	blob, err := w.own.WriteBlob(ctx, nil)
	if err != nil || blob != t.Commit { // The remote has another format of ids, which only a job can try.
		return err
	}
	ref := t.resultRef(newID())
	if err := exchange.Push(ctx, string(blob)+":"+ref); err != nil {
		return err
	}
	_ = exchange.Delete(ctx, ref) // A sweep deletes what is left.
	return nil
}
