package inspect

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/run"
)

// readLive gives what runners have printed for checks that are still under way. read has how much of each file was given before.
func (in *Inspector) readLive(r *run.Run, q LogQuery, read map[string]int64, each func(LogLine) error) error {
	if !r.Live {
		return nil
	}
	dir := run.LiveLogs(in.Store.LogDir(r.ID))
	files, _ := os.ReadDir(dir) // Most runs have none.
	for _, file := range files {
		name := file.Name()
		step := strings.TrimSuffix(name, filepath.Ext(name))
		if info, err := file.Info(); err != nil || info.Size() <= read[name] || q.Agent != "" && q.Agent != step || q.Step != "" && q.Step != step {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(dir, name)) // It goes when its check ends, and the check's log takes its place.
		for line := range bytes.Lines(data[min(read[name], int64(len(data))):]) {
			entry := LogLine{Agent: step}
			if !bytes.HasSuffix(line, []byte("\n")) || json.Unmarshal(line, &entry.LogEntry) != nil {
				break
			}
			if err := each(entry); err != nil {
				return err
			}
			read[name] += int64(len(line))
		}
	}
	return nil
}
