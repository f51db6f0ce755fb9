package forge

import (
	"context"
	"errors"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
)

// maxLogTail bounds a Job's Detail.
const maxLogTail = 16 << 10

// CI is the state of a commit's jobs. It is CIFailed as soon as one fails, even if others still run.
type CI struct {
	State           CIState
	Failed, Pending []Job
}

// CI reads the results for pr.HeadCommit. For a commit without a pull request, set only that field.
// A log is whatever the job printed, so redact it before storing it.
func (c *Client) CI(ctx context.Context, pr PullRequest) (CI, error) {
	jobs, err := c.forge.Jobs(ctx, pr)
	if err != nil {
		return CI{}, c.cleanError(ctx, err)
	}
	ci := CI{State: CINone}
	for _, job := range jobs {
		job.Name = c.transport.hideTokens(job.Name)
		switch job.State {
		case CIFailed:
			if job.Detail, err = c.failureDetail(ctx, job); err != nil {
				return CI{}, err
			}
			ci.Failed = append(ci.Failed, job)
		case CIPending:
			ci.Pending = append(ci.Pending, job)
		case CIGreen:
			ci.State = CIGreen
		}
	}
	if len(ci.Failed) > 0 {
		ci.State = CIFailed
	} else if len(ci.Pending) > 0 {
		ci.State = CIPending
	}
	return ci, nil
}

// failureDetail gives the description if the log is empty, has expired or cannot be reached.
func (c *Client) failureDetail(ctx context.Context, job Job) (string, error) {
	detail := job.Detail
	if job.writeLog != nil {
		var log tailBuffer
		err := c.cleanError(ctx, job.writeLog(ctx, &log))
		if err != nil && !isDenied(err) && !errors.Is(err, ErrUnavailable) {
			return "", err
		}
		if err == nil && strings.TrimSpace(string(log)) != "" {
			detail = string(log)
		}
	}
	detail = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(strings.ToValidUTF8(detail, "")))
	return text.Tail(text.Block(c.transport.hideTokens(detail)), maxLogTail), nil
}

// tailBuffer keeps the end of what is written, with a margin for colour codes.
type tailBuffer []byte

func (b *tailBuffer) Write(p []byte) (int, error) {
	const keep = 8 * maxLogTail
	*b = append(*b, p[max(0, len(p)-keep):]...)
	*b = (*b)[max(0, len(*b)-keep):]
	return len(p), nil
}

// ciState translates the words of all three forges. A word that is new to belay counts as
// pending, so that it can neither pass a commit nor start a repair.
func ciState(word string) CIState {
	switch word {
	case "success", "neutral", "warning":
		return CIGreen
	case "skipped":
		return CINone
	case "failure", "failed", "error", "timed_out", "startup_failure", "cancelled", "canceled":
		return CIFailed
	}
	return CIPending
}
