package main

import (
	"fmt"
	"strings"

	"belay/internal/scripted"
)

const patchFiles = 20

// solveWidely is solve, but the worker's one patch writes patchFiles files.
func solveWidely(r scripted.Request) scripted.Reply {
	if isReview(r) {
		return solve(r)
	}
	hunks := []string{"*** Add File: " + changed + "\n+good"}
	for i := 1; i < patchFiles; i++ {
		hunks = append(hunks, fmt.Sprintf("*** Add File: src/new%d.txt\n+good", i))
	}
	return r.Steps(scripted.RawPatch(strings.Join(hunks, "\n")), scripted.Say("Done."))
}

func benchPatch(l *lab) error {
	belayPatch := func(s *site) *contender {
		c := belayChange(s)
		c.check = s.gatedEdits(1, patchFiles)
		return c
	}
	plainPatch := func(name, codex string) entry {
		return func(s *site) *contender {
			c := plainChange(name, codex)(s)
			c.prepare = all(c.prepare, s.does("git", "clean", "-qf", "src"))
			c.check = all(c.check, s.does("test", "-f", fmt.Sprintf("src/new%d.txt", patchFiles-1)))
			return c
		}
	}
	f, err := l.enter("patch", tinyFiles, solveWidely, belayPatch, plainPatch(plainLauncher, l.launcher), plainPatch(plainNative, l.native))
	if err != nil {
		return err
	}
	if err := inOrder(f.each((*contender).untimed), f.race(l.roundsOr(9))); err != nil {
		return err
	}
	l.section("A wide patch (`patch`)", "The same change, but its one patch writes %d files.", patchFiles)
	l.results(f)
	l.faster(fmt.Sprintf("A patch of %d files", patchFiles), f[0], f[1], 3)
	return nil
}
