package runstore

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// ChangedLogs hashes a run's logs, and gives those that differ from the journal, each with
// its present digest: none, if it is gone. Those that a repair accepted as they are do not count.
func (s *Store) ChangedLogs(r *run.Run) ([]run.Log, error) {
	want := map[string]string{}
	var order []string
	expect := func(log run.Log) {
		if _, known := want[log.File]; !known {
			order = append(order, log.File)
		}
		want[log.File] = log.SHA256
	}
	for _, a := range r.Agents {
		for _, turn := range a.Turns {
			if turn.Log.SHA256 != "" {
				expect(turn.Log)
			}
		}
	}
	for _, event := range r.Events {
		if repaired, ok := event.Body.(*run.Repaired); ok {
			for _, log := range repaired.Logs {
				expect(log)
			}
		}
		for _, source := range event.Logs() {
			if source.Check != nil {
				expect(source.Log)
			}
		}
	}
	var changed []run.Log
	for _, name := range order {
		got, err := hashFile(filepath.Join(s.LogDir(r.ID), filepath.Base(name)))
		if err != nil {
			return nil, err
		}
		if got != want[name] {
			changed = append(changed, run.Log{File: name, SHA256: got})
		}
	}
	return changed, nil
}

// VerifyLogs fails closed if a log has been edited or removed.
func (s *Store) VerifyLogs(r *run.Run) error {
	changed, err := s.ChangedLogs(r)
	if err != nil || len(changed) == 0 {
		return err
	}
	names := make([]string, len(changed))
	for i, log := range changed {
		names[i] = log.File
	}
	return FailClosed(r.ID, problem.New(problem.Integrity, "run %s does not verify: these logs differ from the journal's digests: %s", r.ID, text.List(names, 5)))
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
