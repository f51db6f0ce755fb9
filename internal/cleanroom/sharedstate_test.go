package cleanroom

import (
	"os"
	"strings"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/run"
)

func TestAChangeIsNotBlamedForWhatChecksShare(t *testing.T) {
	w, state := judging(t, `put tests 'ok a\n'`)
	command := strings.ReplaceAll(`if [ -e "$HOME/state/dirty" ]; then cd /tmp; echo 'not ok a' > tests; fi; `+tap, "$HOME/state", state)
	good, broken := w.change("put other"), w.change(`put tests 'not ok a\n'`)
	Equal(t, w.judge(Case{On: good}, command).Results[0].Passed, true)

	dirty := w.write("state/dirty", "")
	Equal(t, w.judge(Case{On: good, OldFailures: AcceptOld}, command).Obstacle().Kind, run.SharedState)

	OK(t, os.Remove(dirty))
	Equal(t, w.judge(Case{On: good}, command).Results[0].Passed, true)
	refused := w.judge(Case{On: broken, OldFailures: AcceptOld}, command).Results[0]
	Equal(t, !refused.Passed && refused.Obstacle == nil, true)
}
