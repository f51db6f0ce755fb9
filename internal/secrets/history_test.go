package secrets_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/redact"
	"belay/internal/secrets"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

func TestInCommits(t *testing.T) {
	t.Parallel()
	const (
		key   = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
		leak  = "put key 'token = " + key + "\\n'; "
		sides = "git switch -q main; put theirs; commit; git switch -q topic; put ours; commit; "
	)
	for name, c := range map[string]struct {
		script, want string
		err          error
	}{
		"a later commit hides it": {script: leak + "commit", want: "key"},
		"a merge adds it":         {script: sides + "git merge -q --no-commit main 2>&1; " + leak + "commit", want: "key"},
		"in a binary file":        {script: sides + "git merge -q --no-commit main 2>&1; put key '\\0\\ntoken = " + key + "'; commit", want: "key"},
		"a conflict's resolution": {script: "git switch -q main; put key a; commit; git switch -q topic; put key b; commit; ! git merge main; " + leak + "commit", want: "key"},
		"a merge of three":        {script: "git switch -qc third; put third; commit; " + sides + "git merge -q --no-commit main third 2>&1; " + leak + "commit", want: "key"},
		"an unrelated history": {
			script: "git switch -q --orphan far; put far; commit; git switch -q topic; git merge --no-commit --allow-unrelated-histories far 2>&1; " + leak + "commit", want: "key",
		},
		"the target already has it": {script: "put ours; commit; git switch -q main; " + leak + "commit; git switch -q topic; git merge -q --no-edit main"},
		"a message":                 {script: "commit 'Use " + key + "'", want: "the message of ID"},
		"after a huge commit":       {script: "head -c 34000000 /dev/zero > huge; commit; " + leak + "commit", want: "key", err: secrets.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := New(t, "put README")
			Sh(t, repo.Root, "git switch -qc topic; "+c.script+"; rm -f key; commit")
			found, err := secrets.InCommits(t.Context(), repo, redact.Sources{}.Redactor(), Must(repo.Range(t.Context(), "main", "topic")))
			Equal(t, errors.Is(err, c.err), true)
			Equal(t, regexp.MustCompile(`[0-9a-f]{7,}`).ReplaceAllString(strings.Join(found, " "), "ID"), c.want)
		})
	}
}
