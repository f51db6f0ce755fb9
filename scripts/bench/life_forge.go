package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"code.gitea.io/sdk/gitea"

	"belay/internal/forge/giteatest"
	"belay/internal/scripted"
)

const (
	commentText   = "Please mend this: "
	roundComments = 10 // that one round of pr --follow answers
	giteaPage     = 50 // Gitea's default
)

func (l *lab) startGitea() (*giteatest.Server, error) {
	tools, err := filepath.Abs(l.tools)
	if err != nil {
		return nil, err
	}
	program := giteatest.Newest(tools)
	if program == "" {
		return nil, errors.New("there is no Gitea to measure pull requests on. Run: make gitea")
	}
	dir, err := os.MkdirTemp(l.dir, "gitea-")
	if err != nil {
		return nil, err
	}
	return giteatest.Launch(program, dir, giteaPage)
}

func (b *life) repoName() string { return filepath.Base(b.root) }

// publishRepository makes the forge the repository's origin, and logs belay in there.
func (b *life) publishRepository() error {
	user := b.forge.Admin
	repo, _, err := user.API.CreateRepo(gitea.CreateRepoOption{Name: b.repoName(), DefaultBranch: "main"})
	if err != nil {
		return err
	}
	b.env = user.Env()
	return inOrder(b.does("git", "remote", "add", "origin", user.CloneURL(repo.FullName)), b.does("git", "push", "-qu", "origin", "main"))
}

// pushed checks that the forge has the branch and its receipt.
func (b *life) pushed() error {
	status, err := b.status()
	if err != nil {
		return err
	}
	return inOrder(b.does("git", "ls-remote", "origin"), b.printed(string(status.Tip)+"\trefs/heads/"+b.branch), b.printed("refs/receipts/"+string(status.Tip)))
}

// pullRequest is the number of the newest.
func (b *life) pullRequest() (int64, error) {
	open, _, err := b.forge.Admin.API.ListRepoPullRequests(b.forge.Admin.Name, b.repoName(), gitea.ListPullRequestsOptions{Sort: "newest"})
	if err != nil || len(open) == 0 {
		return 0, errors.Join(errors.New("no pull request is open"), err)
	}
	return open[0].Index, nil
}

// comment writes half of the comments in the conversation, and then the rest on lines, ten to a review.
func (b *life) comment() error {
	number, err := b.pullRequest()
	user, text := b.forge.Admin, commentText+writeTask+b.file("reviewed")
	for i := 0; i < b.comments/2 && err == nil; i++ {
		_, _, err = user.API.CreateIssueComment(user.Name, b.repoName(), number, gitea.CreateIssueCommentOption{Body: fmt.Sprint(text, " (", i, ")")})
	}
	review := gitea.CreatePullReviewOptions{State: gitea.ReviewStateComment}
	for i := range roundComments {
		review.Comments = append(review.Comments, gitea.CreatePullReviewComment{Path: changed, NewLineNum: 1, Body: fmt.Sprint(text, " (line, ", i, ")")})
	}
	for i := b.comments / 2; i < b.comments && err == nil; i += roundComments {
		_, _, err = user.API.CreatePullReview(user.Name, b.repoName(), number, review)
	}
	return err
}

// answerComments makes the edit that the comments ask for, and answers each.
func answerComments(r scripted.Request) scripted.Reply {
	var replies []string
	for i := 1; i <= roundComments; i++ {
		replies = append(replies, fmt.Sprintf(`"Comment %d: answer-%d."`, i, i))
	}
	_, comments, _ := strings.Cut(r.Prompt, commentText)
	return r.Steps(scripted.Patch(wordAfter(comments, writeTask), "good"),
		scripted.Say(`{"outcome":"done","title":"Answer the review","replies":[`+strings.Join(replies, ",")+`]}`))
}

// replied checks that each of the oldest comments got its own answer, once.
func (b *life) replied() error {
	number, err := b.pullRequest()
	if err != nil {
		return err
	}
	every := gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}}
	comments, _, err := b.forge.Admin.API.ListIssueComments(b.forge.Admin.Name, b.repoName(), number, every)
	if err != nil {
		return err
	}
	if want := b.comments/2 + roundComments; len(comments) != want {
		return fmt.Errorf("the conversation has %d comments, not %d", len(comments), want)
	}
	for i, reply := range comments[b.comments/2:] {
		own := strings.Contains(reply.Body, fmt.Sprintf("answer-%d.", i+1)) && strings.Count(reply.Body, "answer-") == 1
		if !own || !strings.Contains(reply.Body, fmt.Sprintf("answers comment-%d ", comments[i].ID)) {
			return fmt.Errorf("reply %d is wrong: %s", i+1, reply.Body)
		}
	}
	return nil
}
