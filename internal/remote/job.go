// Package remote runs checks on other machines. An Executor sends a request as a Job, and a Worker
// carries it out and signs the result. Both travel through a git remote. The queue between the two
// carries only their names, and belongs to belay-runner, so that belay itself does not link Temporal.
package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/attempt"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/text"
)

// The refs on the git remote are:
//
//	refs/belay-runners/projects/PROJECT/base    the last base, so that the next push is small
//	refs/belay-runners/projects/PROJECT/tags/*  the user's tags
//	refs/belay-runners/jobs/ID/job              a commit whose message is the Job, and whose parents it needs
//	refs/belay-runners/jobs/ID/BLOB             a result
const (
	projectRefs = "refs/belay-runners/projects/"
	jobRefs     = "refs/belay-runners/jobs/"
)

// JobLifetime is the most time that a job may wait and run.
const JobLifetime = 24 * time.Hour

// transferTimeout bounds one push or fetch.
const transferTimeout = 30 * time.Minute

// Job is a request for checks, with what a runner needs around it.
type Job struct {
	Version  string            `json:"version"` // of belay; a runner must have the same
	ID       string            `json:"id"`
	Project  string            `json:"project"`
	Keys     []string          `json:"keys"`               // of the runners whose results count
	Branches map[string]string `json:"branches,omitempty"` // those in the base's history, by full name
	Tags     string            `json:"tags"`               // a digest of the tags
	Request  attempt.Request   `json:"request"`
}

// Ticket names a job on the queue.
type Ticket struct {
	ID      string   `json:"id"`
	Project string   `json:"project"` // identifies one user's checkout; no two share anything on a runner
	Commit  git.Hash `json:"commit"`  // holds the Job, and so is its digest
}

var (
	jobID     = regexp.MustCompile(`^[0-9]{1,12}-[a-z2-7]{26}$`)
	projectID = regexp.MustCompile(`^[0-9a-f]{16}$`)
)

// newID starts with the time, by which what was abandoned is found.
func newID() string { return fmt.Sprint(time.Now().Unix(), "-", strings.ToLower(rand.Text()[:26])) }

// isAbandoned reports a name that starts with an id whose job ended long ago.
func isAbandoned(name string, now time.Time) bool {
	start, _, _ := strings.Cut(name, "-")
	seconds, err := strconv.ParseInt(start, 10, 64)
	return err == nil && now.Sub(time.Unix(seconds, 0)) > 2*JobLifetime
}

// valid reports that the ticket's parts are safe in a ref and in a path.
func (t Ticket) valid() bool {
	return jobID.MatchString(t.ID) && projectID.MatchString(t.Project) && git.IsID(string(t.Commit))
}

func (t Ticket) jobRef() string               { return jobRefs + t.ID + "/job" }
func (t Ticket) resultRef(blob string) string { return jobRefs + t.ID + "/" + blob }

// write stores the job as a commit that reaches all the commits which it names.
func (j Job) write(ctx context.Context, repo *git.Repo) (Ticket, error) {
	message, err := json.Marshal(j)
	if err != nil {
		return Ticket{}, err
	}
	on := j.Request.Check.On
	parents := slices.Compact(slices.Sorted(slices.Values([]git.Hash{on.Commit, on.Base, j.Request.Terms.Room.Base})))
	commit, err := repo.Commit(ctx, on.Tree, string(message), parents...)
	return Ticket{ID: j.ID, Project: j.Project, Commit: commit}, err
}

func readJob(ctx context.Context, repo *git.Repo, t Ticket) (j Job, err error) {
	objects, err := repo.ReadObjects(ctx, string(t.Commit))
	if err != nil {
		return j, err
	}
	_, message, _ := bytes.Cut(objects[0], []byte("\n\n"))
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.DisallowUnknownFields() // A term that this runner does not know would go unheeded.
	err = decoder.Decode(&j)
	switch {
	case j.Version != "" && j.Version != install.Version:
		return j, fmt.Errorf("it is version %s, and belay is %s; they must be the same", install.Version, text.Clip(text.Line(j.Version), 40))
	case err != nil:
		return j, fmt.Errorf("it cannot read the job: %w", err)
	case j.ID != t.ID || j.Project != t.Project || j.Request.Check == nil:
		return j, errors.New("the job is not the check that the queue named")
	}
	on := j.Request.Check.On
	if !git.IsID(string(on.Commit)) || !git.IsID(string(on.Tree)) || !git.IsID(string(on.Base)) || !git.IsID(string(j.Request.Terms.Room.Base)) {
		return j, errors.New("the job does not name its commits by their ids")
	}
	return j, nil
}
