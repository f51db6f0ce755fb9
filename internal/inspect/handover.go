package inspect

import (
	"context"
	"path"

	"belay/internal/git"
	"belay/internal/run"
)

// presence is what the remote-tracking branches say of a run's branch.
type presence int

const (
	noRemote presence = iota
	unpushed          // a remote has the branch's target
	outdated          // a remote has the branch, at another commit
	pushed
)

func (in *Inspector) presenceOf(ctx context.Context, r *run.Run) (found presence) {
	const anyRemote = "refs/remotes/*/"
	target := anyRemote + git.ShortName(r.Onto)
	refs, _ := in.Repo.Refs(ctx, anyRemote+r.Branch, target, anyRemote+"HEAD") // It is only advice.
	for name, commit := range refs {
		switch own, _ := path.Match(anyRemote+r.Branch, name); {
		case !own:
			found = max(found, unpushed)
		case commit != r.Tip():
			found = max(found, outdated)
		default:
			return pushed
		}
	}
	return found
}

// handover gives the commands that lead on from a finalized run. A branch that is on a remote is merged there.
func (v *View) handover() []string {
	r, where := v.run, noRemote
	if v.presence != nil {
		where = v.presence()
	}
	commands := []string{"belay diff " + r.ID}
	if v.currentConflict() != nil {
		return commands
	}
	if where == unpushed || where == outdated {
		commands = append(commands, "belay pr "+r.ID)
	}
	if where != outdated {
		commands = append(commands, r.MergeCommand())
	}
	return commands
}
