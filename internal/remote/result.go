package remote

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"belay/internal/attempt"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/text"
)

// signedPrefix keeps a runner's signature from counting as any other of belay's.
const signedPrefix = "belay runner v1\n"

// Statement is what a runner signs. Its Result has the digest of each log.
type Statement struct {
	Answers  string         `json:"answers"` // the job's commit, or the id of a greeting
	Name     string         `json:"name"`
	Platform string         `json:"platform"`
	Version  string         `json:"version"`
	Result   attempt.Result `json:"result,omitzero"`
	Problem  string         `json:"problem,omitempty"` // why there is no result
}

// Signed is a Statement with its signature and its logs.
type Signed struct {
	Statement []byte            `json:"statement"`
	Signature string            `json:"signature"`
	Logs      map[string][]byte `json:"logs,omitempty"`
}

func (s Statement) sign(signer *sign.Signer) (Signed, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return Signed{}, err
	}
	signature, err := signer.Sign(append([]byte(signedPrefix), data...))
	return Signed{Statement: data, Signature: signature}, err
}

// open checks the signature and what it answers, and says who signed. It does not say whether to trust them.
func (s Signed) open(answers string) (statement Statement, by run.Runner, err error) {
	key, err := sign.Verify(append([]byte(signedPrefix), s.Statement...), s.Signature)
	if err != nil {
		return statement, by, errors.New("a runner's answer does not match its signature")
	}
	if err := json.Unmarshal(s.Statement, &statement); err != nil {
		return statement, by, fmt.Errorf("a runner's answer cannot be read: %w", err)
	}
	by = run.Runner{Name: statement.Name, Platform: statement.Platform, Key: sign.Fingerprint(key)}
	if statement.Answers != answers {
		return statement, by, fmt.Errorf("%s answered another request", by)
	}
	return statement, by, nil
}

func untrusted(by run.Runner) error {
	return fmt.Errorf("%s has the key %s, which runners.keys does not list", by, by.Key)
}

// accept gives the result of a job if a listed runner signed it, and stores its logs.
func (s Signed) accept(t Ticket, keys []string, logs string) (attempt.Result, error) {
	statement, by, err := s.open(string(t.Commit))
	switch {
	case err != nil:
		return attempt.Result{}, err
	case !slices.Contains(keys, by.Key):
		return attempt.Result{}, untrusted(by)
	case statement.Problem != "" || statement.Result.Checked == nil:
		return attempt.Result{}, fmt.Errorf("%s: %s", by, text.Block(text.Clip(statement.Problem, 4000)))
	}
	fresh := slices.DeleteFunc(resultsOf(statement.Result.Checked), func(r *run.CheckResult) bool { return r.Reused })
	endAt(fresh, time.Now().UTC())
	for _, result := range fresh {
		if err := s.storeLog(result.Log, logs); err != nil {
			return attempt.Result{}, fmt.Errorf("%s: %w", by, err)
		}
		result.Runner = &by
	}
	return attempt.Result{Checked: statement.Result.Checked}, nil
}

// endAt moves results in time, so that the last of them ends at end. A runner's clock may differ from this machine's.
func endAt(results []*run.CheckResult, end time.Time) {
	if len(results) == 0 {
		return
	}
	last := slices.MaxFunc(results, func(a, b *run.CheckResult) int { return a.Ended().Compare(b.Ended()) }).Ended()
	for _, result := range results {
		result.Started = end.Add(result.Started.Sub(last))
	}
}

var logName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,80}\.log$`)

func (s Signed) storeLog(log run.Log, dir string) error {
	if log.File == "" {
		return nil
	}
	data, path := s.Logs[log.File], filepath.Join(dir, log.File)
	if !logName.MatchString(log.File) || digest(data) != log.SHA256 {
		return fmt.Errorf("the log %q is not the one that was signed", text.Clip(log.File, 100))
	}
	// A log of that name may be what a crash left of this one. Any other is evidence, and stays.
	if old, err := os.ReadFile(path); err == nil && (len(old) > len(data) || !slices.Equal(old, data[:len(old)])) {
		return fmt.Errorf("the run already has another log called %s", log.File)
	}
	return os.WriteFile(path, data, 0o600)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// resultsOf lists every result in checked, to be changed in place.
func resultsOf(checked *run.Checked) (all []*run.CheckResult) {
	lists := []run.Results{checked.Results, checked.OnBase}
	if checked.Proof != nil {
		lists = append(lists, checked.Proof.Results)
	}
	for _, results := range lists {
		for i := range results {
			all = append(all, &results[i])
		}
	}
	return all
}
