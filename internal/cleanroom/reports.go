package cleanroom

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2/maybe"

	"belay/internal/testreport"
)

// keptReports bounds the files of a reportStore.
const keptReports = 200

// baseline is what a check gave on a tree, for comparison with a change to that tree.
type baseline struct {
	trial
	// confirmed says that its failures were seen twice, the second time by this process.
	confirmed bool
}

// reportStore keeps baselines by key. Those that name tests are also files, which other processes share.
// It only saves time, so a file that cannot be read or written is a miss.
type reportStore struct {
	dir string

	mu    sync.Mutex
	known map[string]baseline
}

// storedBaseline is the file of a baseline.
type storedBaseline struct {
	Exit   int    `json:"exit"`
	Report []byte `json:"report"`
}

func (s *reportStore) file(key string) string { return filepath.Join(s.dir, key+".json") }

func (s *reportStore) get(key string) (b baseline, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b, found = s.known[key]; found {
		return b, true
	}
	var stored storedBaseline
	data, err := os.ReadFile(s.file(key))
	if err != nil || json.Unmarshal(data, &stored) != nil {
		return b, false
	}
	b.result.Exit, b.result.Passed = stored.Exit, stored.Exit == 0
	b.report, err = testreport.Decode(bytes.NewReader(stored.Report))
	return b, err == nil
}

func (s *reportStore) put(key string, b baseline) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[string]baseline{}
	}
	s.known[key] = b
	var report bytes.Buffer
	if !b.ended() || !b.report.Recognized() || b.report.Encode(&report) != nil {
		return
	}
	data, err := json.Marshal(storedBaseline{Exit: b.result.Exit, Report: report.Bytes()})
	if err == nil && os.MkdirAll(s.dir, 0o700) == nil && maybe.WriteFile(s.file(key), data, 0o600) == nil {
		s.prune()
	}
}

// prune deletes all but the newest files.
func (s *reportStore) prune() {
	entries, _ := os.ReadDir(s.dir)
	if len(entries) <= keptReports {
		return
	}
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), keptReports):] {
		_ = os.Remove(filepath.Join(s.dir, old.Name()))
	}
}
