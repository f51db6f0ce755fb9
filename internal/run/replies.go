package run

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var commentLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[*_\s]*comment\s*#?(\d+)[*_]*\s*[:.)–—-][*_]*`)
})

// CommentAnswered splits a worker's reply into the number of a comment and the answer to it.
// The number is 0 for any other reply, such as one to a reviewer's finding.
func CommentAnswered(reply string) (number int, answer string) {
	label := commentLabel().FindStringSubmatch(reply)
	if label == nil {
		return 0, reply
	}
	number, _ = strconv.Atoi(label[1]) // One that is out of range names no comment.
	return number, strings.TrimSpace(reply[len(label[0]):])
}

// RepliesToFindings leaves out the answers to a pull request's comments, which dispute no review.
func (r WorkerReport) RepliesToFindings() []string {
	return slices.DeleteFunc(slices.Clone(r.Replies), func(reply string) bool {
		number, _ := CommentAnswered(reply)
		return number != 0
	})
}
