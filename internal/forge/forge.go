// Package forge reads issues and manages pull requests on GitHub, GitLab, and Gitea or Forgejo.
//
// Locate turns a remote's URL into a Repo, and Open gives a Client for it. The Client holds the
// rules that are the same everywhere, and a Forge translates them into one product's API.
// GitLab's merge requests are called pull requests here.
package forge

import (
	"context"
	"io"
	"strings"
	"time"
)

// Forge is one product's API, for one repository. It sends text as it is given, so other
// packages use it through a Client.
type Forge interface {
	// DefaultBranch names the branch that pull requests target unless told otherwise.
	DefaultBranch(ctx context.Context) (string, error)
	// Login names the user whose token is in use.
	Login(ctx context.Context) (string, error)
	// Access tells whether a user may push. It gives ErrForbidden if the forge will not say.
	Access(ctx context.Context, user User) (Access, error)
	// Issue reads an issue with all its comments.
	Issue(ctx context.Context, number int) (Issue, error)

	// FindPullRequest gives the number of a branch's open pull request, or 0.
	FindPullRequest(ctx context.Context, head Head) (int, error)
	// PullRequest reads a pull request in any state.
	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// CreatePullRequest opens a pull request.
	CreatePullRequest(ctx context.Context, content Content) (PullRequest, error)
	// UpdatePullRequest sets the title, body and base. Draft must say what it is already.
	UpdatePullRequest(ctx context.Context, number int, content Content) (PullRequest, error)

	// Jobs lists the newest result of each CI job for the pull request's head commit.
	Jobs(ctx context.Context, pr PullRequest) ([]Job, error)
	// Comments lists what was said on a pull request, without the resolved threads.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// Reply posts body as near to a comment as the forge allows.
	Reply(ctx context.Context, number int, to Comment, body string) error
}

// Kind is a product. Forgejo has Gitea's API, and counts as Gitea.
type Kind string

// The products that belay knows.
const (
	GitHub Kind = "GitHub"
	GitLab Kind = "GitLab"
	Gitea  Kind = "Gitea"
)

// Repo is a repository on a forge. It holds no login, and is safe to store.
type Repo struct {
	Kind   Kind   `json:"kind"`
	Server string `json:"server"` // such as https://example.com:8443/git, with no final slash
	Path   string `json:"path"`   // owner/name, or on GitLab group/subgroup/name
}

// URL is the repository's web page.
func (r Repo) URL() string { return r.Server + "/" + r.Path }

// splitRepoPath gives the owner and the name of a repository on GitHub or Gitea.
func splitRepoPath(path string) (owner, name string) {
	owner, name, _ = strings.Cut(path, "/")
	return owner, name
}

// Access tells whether a user may push to the repository.
type Access int

// The answers about a user's access.
const (
	AccessUnknown Access = iota // the forge does not tell the token's user
	NoWriteAccess
	WriteAccess
)

func accessIf(canWrite bool) Access {
	if canWrite {
		return WriteAccess
	}
	return NoWriteAccess
}

// User is the author of an issue or a comment.
type User struct {
	ID     int64
	Login  string
	Access Access
}

// IssueID names an issue. It is safe to store.
type IssueID struct {
	Repo   Repo `json:"repo"`
	Number int  `json:"number"`
}

// Issue is an issue's text, as its authors wrote it.
type Issue struct {
	IssueID
	URL, Title, Body string
	Closed           bool
	Author           User
	Comments         []Comment
}

// Head is the branch that a pull request proposes.
type Head struct {
	Branch string
	Fork   string // the Path of the fork that holds the branch, or "" for the repository itself
}

// Content is what a pull request should say.
type Content struct {
	Head        Head
	Base        string
	Title, Body string
	Draft       bool
	KeepTitle   bool     // Title counts only for a new pull request
	Closes      *IssueID // the issue that merging should close, if any
}

// State is where a pull request is in its life.
type State string

// The states of a pull request.
const (
	StateOpen   State = "open"
	StateMerged State = "merged"
	StateClosed State = "closed"
)

// Mergeability tells whether a pull request conflicts with its base.
type Mergeability int

// The answers about conflicts. A forge works its answer out some time after a push, and Gitea
// says Conflicting in the meantime, so confirm a conflict with a local merge.
const (
	MergeabilityUnknown Mergeability = iota
	Mergeable
	Conflicting
)

// PullRequest is a pull request as the forge reports it.
type PullRequest struct {
	Number           int
	URL, Title, Body string
	State            State
	Draft            bool
	Mergeability     Mergeability
	HeadCommit       string
	Base             string // a branch's name
}

// CIState is the result of one job, or of all the jobs of a commit.
type CIState string

// The results of CI.
const (
	CINone    CIState = "none" // nothing has reported, which is also so just after a push
	CIPending CIState = "pending"
	CIGreen   CIState = "green"
	CIFailed  CIState = "failed"
)

// Job is a CI job, a check or a commit status.
type Job struct {
	Name, URL string
	State     CIState
	Detail    string // the end of a failed job's log if there is one, else the job's description

	writeLog func(context.Context, io.Writer) error // nil if the forge keeps no log of the job
}

// CommentKind tells where on a pull request a comment was made.
type CommentKind string

// The kinds of comment.
const (
	General          CommentKind = "general"
	Inline           CommentKind = "inline"
	ChangesRequested CommentKind = "changes-requested"
)

// Comment is a comment or a review, as its author wrote it.
type Comment struct {
	ID        string // unique in its pull request, and unchanged by edits and pushes
	Kind      CommentKind
	Author    User
	URL, Body string
	Created   time.Time
	Thread    string // shared by the comments of one thread, or "" outside any

	Path    string // the file of an inline comment
	Line    int    // its line, or 0 if it is about the whole file
	OldSide bool   // whether Line counts in the base's version of the file

	Answers  string // on a reply by belay, the ID of the comment that it answers
	Answered bool   // whether belay has replied to this comment
}

// NeedsAnswer tells whether someone with write access said something that belay has not answered.
func (c Comment) NeedsAnswer() bool {
	return c.Author.Access == WriteAccess && c.Answers == "" && !c.Answered && strings.TrimSpace(c.Body) != ""
}
