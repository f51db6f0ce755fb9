package scripted_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/proc"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

func TestDrivesCodexInBothToolModes(t *testing.T) {
	for _, name := range []string{"gpt-6-sol", "gpt-5.5"} {
		t.Run(name, func(t *testing.T) {
			model, err := scripted.Start(func(r scripted.Request) scripted.Reply {
				return r.Steps(scripted.Patch("a.txt", "one\ntwo\n"), scripted.Shell("tr a-z A-Z <a.txt"), scripted.Say("finished"))
			})
			if err != nil {
				t.Fatal(err)
			}
			defer model.Close()
			model.Record()
			home, dir := testenv.Home(t), testenv.Home(t)
			if err := model.WriteHome(home); err != nil {
				t.Fatal(err)
			}
			out, err := proc.Output(t.Context(), proc.Cmd{
				Args: []string{testenv.Codex(t), "exec", "--skip-git-repo-check", "-s", "workspace-write", "-m", name, "do it"},
				Dir:  dir,
				Env:  []string{"HOME=" + home, "CODEX_HOME=" + home, "PATH=" + os.Getenv("PATH")},
			})
			if err != nil || string(out) != "finished\n" {
				t.Fatalf("codex printed %q, error %v", out, err)
			}
			if data, _ := os.ReadFile(filepath.Join(dir, "a.txt")); string(data) != "one\ntwo\n" {
				t.Errorf("a.txt holds %q", data)
			}
			r := model.Requests()[2]
			r.Body, r.Instructions = nil, ""
			if r.Model != name || r.Dir != dir || r.Prompt != "do it" || r.Kind != "turn" || r.Step != 2 || r.Thread == "" || !strings.Contains(r.Output, "TWO") {
				t.Errorf("last request: %+v", r)
			}
		})
	}
}
