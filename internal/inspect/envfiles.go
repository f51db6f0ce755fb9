package inspect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/run"
	"belay/internal/secrets"
)

// envFiles names the checkout's .env files, as a workflow's driver found them. It holds none of their values.
type envFiles struct {
	Started int64    `json:"started"` // the event with which that driver began
	Names   []string `json:"names"`
}

func (in *Inspector) envFilesPath(r *run.Run) string {
	return filepath.Join(in.Store.LogDir(r.ID), "env-files.json")
}

func (in *Inspector) readEnvFiles(r *run.Run) (noted envFiles) {
	data, _ := os.ReadFile(in.envFilesPath(r))
	if json.Unmarshal(data, &noted) != nil {
		return envFiles{}
	}
	return noted
}

// NoteEnvFiles keeps the result of a driver's search, so that views of a stopped workflow need not repeat it.
func (in *Inspector) NoteEnvFiles(r *run.Run) error {
	started, ok := r.LastStart()
	if !ok || r.Contract.Workflow == nil {
		return nil
	}
	names := slices.Concat(in.readEnvFiles(r).Names, in.Secrets.EnvFiles())
	slices.Sort(names)
	data, err := json.Marshal(envFiles{Started: started.Seq, Names: slices.Compact(names)})
	if err != nil {
		return err
	}
	return os.WriteFile(in.envFilesPath(r), data, 0o600)
}

// finderFor avoids a search of the whole checkout where it can, since that takes long in a large one.
func (in *Inspector) finderFor(r *run.Run) *secrets.Finder {
	// Only a workflow journals its agents' words exactly. In other runs they were redacted as they were captured.
	if r.Contract.Workflow == nil {
		return in.Secrets.Knowing(nil)
	}
	if started, ok := r.LastStart(); ok {
		if noted := in.readEnvFiles(r); noted.Started == started.Seq {
			return in.Secrets.Knowing(noted.Names)
		}
	}
	return in.Secrets
}
