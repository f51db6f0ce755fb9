package detect

import "testing"

func TestLabelShortensOnlyBelaysOwnCommands(t *testing.T) {
	lookalike := pipCommand("-e .", "sh other.sh")
	for command, want := range map[string]string{
		makeVenv() + " && " + pipCommand("-e '.[test]'", withoutExtras): "<belay's venv.py> && pip install -e '.[test]'",
		pipCommand("-r requirements.txt", ""):                           "pip install -r requirements.txt",
		lookalike:                                                       lookalike,
	} {
		if got := Label(command); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
