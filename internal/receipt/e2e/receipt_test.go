package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"belay/internal/scripted"
)

const (
	// The check of step b also writes to its home, which must not be the user's.
	plan = `goal: Add two files
checks: ["test ! -e breaks.txt"]
steps:
  - {id: a, goal: Write a.txt, scope: [a.txt], checks: [test -f a.txt]}
  - {id: b, goal: Write b.txt, scope: [b.txt], checks: ["test -f b.txt && test -f made && touch $HOME/outside"]}`
	verdict = `{"decision":"PASS","summary":"Fine.","criteria":{"c1":{"met":true,"evidence":"It is there."}},"findings":[]}`
)

func script(r scripted.Request) scripted.Reply {
	if strings.Contains(string(r.Schema), `"decision"`) {
		return scripted.Say(verdict)
	}
	file := regexp.MustCompile(`Write (\w+\.txt)`).FindStringSubmatch(r.Prompt)[1]
	return r.Steps(scripted.Patch(file, "text"), scripted.Say("Done."))
}

func startModel(t *testing.T) *scripted.Server {
	model, err := scripted.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	return model
}

// The verifier's rules must accept whatever the engine's let through.
func TestReceiptsOfOtherKindsOfRun(t *testing.T) {
	p := newPerson(t, startModel(t), "")
	const verify = "belay receipt --json | belay verify - --commit HEAD; belay receipt -o ~/r.html; belay receipt"
	p.sh(4, `git init -q; git commit -q --allow-empty -m Start; git tag start
		echo 'goal: Add three files
steps:
  - {id: a, goal: Write a.txt, scope: [a.txt], checks: [test -f a.txt]}
  - {id: b, goal: Write b.txt, scope: [b.txt], checks: [test -f b.txt]}
  - {id: c, goal: Write c.txt, scope: [c.txt], checks: [test -f c.txt], human: true}' > ~/plan.yaml
		belay run --plan ~/plan.yaml --yes --parallel 1`)
	p.sh(0, "belay approve --step c --yes; belay rollback --step a --yes; belay resume --yes --merge")
	p.sh(0, verify, "is verified", "Step c approved", "Rolled back a", "Merged into main", "approved by the flag --yes")

	p.sh(0, `git reset -q --hard start; echo 'export const meta = {name: "one", description: "One step", scope: ["b.txt"], checks: ["test -f b.txt"]}
		await step({goal: "Write b.txt", scope: ["b.txt"]})' > ~/one.js; belay workflow run ~/one.js --yes --merge`)
	p.sh(0, verify, "is verified", "Workflow")

	p.sh(0, `echo 'export const meta = {name: "none", description: "No steps"}; return 1' > ~/none.js; belay workflow run ~/none.js --yes`)
	p.sh(5, "belay receipt; belay receipt -o ~/r.html; belay receipt --json | belay verify -", "earned no gates", "this is a preview")
}

func TestAStrangerVerifiesARun(t *testing.T) {
	model, shared := startModel(t), t.TempDir()
	author, stranger := newPerson(t, model, shared), newPerson(t, model, shared)
	author.sh(0, `git init -q; mkdir .github; (cd; belay key dev@example.com) | tee $SHARED/allowed_signers > .github/allowed_signers
		echo made > .gitignore; echo 'setup = ["touch made"]' > belay.toml; git add -A; git commit -qm Start
		git init -q --bare $SHARED/origin; git remote add origin $SHARED/origin; git push -q origin main
		echo '`+plan+`' > ~/plan.yaml; belay run --plan ~/plan.yaml --yes --steps 1`)
	author.sh(5, "belay receipt; belay receipt --json | belay verify -", "## Preview: Add two files", "this is a preview")
	author.sh(0, "belay resume --yes; for f in json dsse.json md html; do belay receipt -o $SHARED/r.$f; done")
	id, branch, _ := strings.Cut(author.sh(0, "git for-each-ref --format='%(refname:lstrip=2)' 'refs/belay/*/receipt' refs/heads/belay"), "/receipt\n")

	author.sh(0, "belay verify $SHARED/r.json --commit "+branch, "exactly the gated tree", "model was scripted", "is verified")
	author.sh(5, "belay verify $SHARED/r.dsse.json --commit main --json", `"verified":false`, `"outcome":"different"`, "a.txt, b.txt")
	author.sh(5, "sed 's/Add two/Add six/' $SHARED/r.json | belay verify -", "changed after it was signed")
	author.sh(2, "belay verify $SHARED/r.md", "belay receipt -o receipt.json")
	author.sh(2, "belay verify $SHARED/r.json --commit ''", "--commit is empty")

	t.Run("the manual's commands", func(t *testing.T) {
		if _, err := exec.LookPath("jq"); err != nil {
			t.Skip("no jq on PATH")
		}
		author, ci := author, newPerson(t, model, shared)
		author.t = t
		author.sh(0, "RUN="+id+"\n"+strings.ReplaceAll(documented(t, "git push"), "belay/my-branch", branch))
		ci.sh(0, "git clone -q --no-local $SHARED/origin .; SOURCE=$SHARED/origin TARGET=origin/main HEAD=$(git rev-parse origin/"+branch+")\n"+
			documented(t, "pull_request"), "dev@example.com", "is verified")
		author.sh(0, "git worktree add -q --detach ~/other "+branch+"; cd ~/other; cp $SHARED/allowed_signers .\n"+
			documented(t, "ssh-keygen"), `Good "belay" signature`)
	})

	// The branch is squashed onto one that moved, and deleted.
	author.sh(0, "echo x > moved.txt; git add -A; git commit -qm Move; git merge -q --squash "+branch+"; git commit -qm Squash; git branch -D "+branch+
		"; git push -q origin main; belay status; belay receipt -o ~/again.html; cmp ~/again.html $SHARED/r.html")
	const verify = "belay verify $SHARED/r.json --signers $SHARED/allowed_signers"
	stranger.sh(0, "git clone -q --no-local --single-branch $SHARED/origin .")
	if out := stranger.sh(5, "belay verify $SHARED/r.json --commit HEAD --rerun", "not a trusted signer"); strings.Contains(out, "Running") {
		t.Errorf("an untrusted receipt's commands ran:\n%s", out)
	}
	stranger.sh(0, verify, "dev@example.com", "lacks the commits")
	stranger.sh(2, verify+" --rerun", "--commit REV")
	stranger.sh(5, verify+" --commit HEAD", "same change on another base", "--rerun")
	stranger.sh(0, "test ! -e .git/belay; test ! -e ~/.config/belay")
	stranger.sh(0, verify+" --commit HEAD --rerun", "touch made", "test ! -e breaks.txt passed", "is verified")
	stranger.sh(5, "git checkout -q HEAD^; touch breaks.txt; git add -A; git commit -qm Break; git cherry-pick main\n"+
		verify+" --commit HEAD --rerun", "test ! -e breaks.txt failed")
	stranger.sh(0, `test ! -e .git/belay/journal.db; test ! -e .git/belay/logs; test ! -e ~/.config/belay/signing_key; test ! -e ~/outside
		test -z "$(git for-each-ref refs/belay; git status --porcelain --ignored)"`)

	ref := "refs/belay/" + id + "/receipt"
	blob := author.sh(0, "git rev-parse "+ref)
	author.sh(5, "git update-ref "+ref+" $(echo other | git hash-object -w --stdin); belay receipt", "git update-ref "+ref+" "+blob)
	author.sh(5, "git update-ref "+ref+" "+blob+"; belay receipt; echo edited | tee -a .git/belay/logs/*/check-*; belay receipt",
		"## Receipt", "logs differ")
}
