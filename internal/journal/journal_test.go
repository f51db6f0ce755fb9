package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/problem"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Journal {
	j := must(Open(dir))
	t.Cleanup(func() { check(t, j.Close()) })
	return j
}

func entries(n int) []Entry {
	var all []Entry
	for i := range n {
		all = append(all, Entry{"note", fmt.Appendf(nil, `{"n":%d}`, i)})
	}
	return all
}

func add(all ...Entry) func([]Record) ([]Entry, error) {
	return func([]Record) ([]Entry, error) { return all, nil }
}

// files describes all that is in a directory, and when that last changed.
func files(dir string) string {
	all := fmt.Sprintln(must(os.Stat(dir)).ModTime())
	for _, entry := range must(os.ReadDir(dir)) {
		all += fmt.Sprintf("%s %x\n", entry.Name(), sha256.Sum256(must(os.ReadFile(filepath.Join(dir, entry.Name())))))
	}
	return all
}

func TestRecordsComeBackExactlyAndPrivately(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b?c#d%20+é&x=y", "belay")
	j := open(t, dir)
	bodies := []Entry{{"spaced", []byte("{ \"a\" :\t\"<é>\" }\n")}, {"raw", []byte("\xff\x00x")}, {"none", nil}, {"big", bytes.Repeat([]byte("x"), 8<<20)}}
	added := must(j.Create("r", bodies...))
	for i, r := range must(j.Read("r", Head{})) {
		if r.Seq != int64(i+1) || r.Kind != bodies[i].Kind || !bytes.Equal(r.Body, bodies[i].Body) || r.Hash != added[i].Hash || r.Time != added[i].Time {
			t.Errorf("record %d (%s) changed", i+1, r.Kind)
		}
	}
	if rest := must(j.Read("r", added[2].Head())); len(rest) != 1 || rest[0].Seq != 4 {
		t.Errorf("got %d records after the third", len(rest))
	}
	stated := fmt.Sprintf("1:r,0:,1:1,19:%d,6:spaced,%d:%s,", added[0].Time.UnixNano(), len(bodies[0].Body), bodies[0].Body)
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(stated))); added[0].Hash != want {
		t.Errorf("the hash is %s, and the stated format gives %s", added[0].Hash, want)
	}
	if _, err := j.Create("r"); !errors.Is(err, ErrExists) {
		t.Errorf("a second Create gave %v", err)
	}
	check(t, j.Backup(filepath.Join(dir, "copy", fileName)))
	if got := must(open(t, filepath.Join(dir, "copy")).Read("r", Head{})); len(got) != 4 {
		t.Errorf("the backup has %d records", len(got))
	}
	for _, name := range []string{".", fileName, fileName + "-wal", fileName + "-shm", "copy/" + fileName} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestUpdateShowsWhatWasMissedAndIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	ours, theirs := open(t, dir), open(t, dir)
	head := must(ours.Create("r", entries(1)...))[0].Head()
	other := must(theirs.Update("r", head, true, add(entries(2)...)))
	refusal := errors.New("no")
	if _, err := ours.Update("r", head, false, func([]Record) ([]Entry, error) { return entries(1), refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	added := must(ours.Update("r", head, false, func(missed []Record) ([]Entry, error) {
		if !reflect.DeepEqual(missed, other) {
			t.Errorf("missed %v, want %v", missed, other)
		}
		return entries(1), nil
	}))
	if len(added) != 1 || added[0].Seq != 4 {
		t.Errorf("added %v", added)
	}
	if _, err := ours.Update("nobody", Head{}, false, add(entries(1)...)); problem.KindOf(err) != problem.Usage {
		t.Errorf("an unknown run gave %v", err)
	}
}

func TestEditsBreakTheChainAndTruncateMendsIt(t *testing.T) {
	j := open(t, t.TempDir())
	for edit, seq := range map[string]int64{
		`UPDATE records SET body = '{}' WHERE run = ? AND seq = 2`:       2,
		`UPDATE records SET kind = 'gate' WHERE run = ? AND seq = 3`:     3,
		`UPDATE records SET time = time + 1 WHERE run = ? AND seq = 4`:   4,
		`UPDATE records SET hash = 'x' WHERE run = ? AND seq = 1`:        1,
		`DELETE FROM records WHERE run = ? AND seq = 2`:                  2,
		`DELETE FROM records WHERE run = ? AND seq > 2`:                  3,
		`UPDATE runs SET hash = 'x' WHERE id = ?`:                        4,
		`UPDATE runs SET seq = 2 WHERE id = ?`:                           3,
		`UPDATE runs SET seq = -7 WHERE id = ?`:                          1,
		`DELETE FROM runs WHERE id = ?`:                                  5,
		`INSERT INTO records VALUES (?, 5, 0, 'gate', '{}', 'whatever')`: 5,
	} {
		all := must(j.Create(edit, entries(4)...))
		check(t, j.db.exec(edit, edit))
		good, err := j.Read(edit, Head{})
		broken, ok := errors.AsType[*BrokenError](err)
		if !ok || broken.Seq != seq || problem.KindOf(err) != problem.Integrity || len(good) != int(seq-1) {
			t.Errorf("%s: %d good records, %v", edit, len(good), err)
			continue
		}
		if _, err := j.Update(edit, Head{}, false, add(entries(1)...)); problem.KindOf(err) != problem.Integrity {
			t.Errorf("%s: Update gave %v", edit, err)
		}
		if seq == 1 {
			check(t, j.Truncate(edit, Head{}))
			must(j.Create(edit))
			continue
		}
		keep := all[seq-2].Head()
		if err := j.Truncate(edit, Head{keep.Seq, "wrong"}); err == nil {
			t.Errorf("%s: kept a head that is not in the chain", edit)
		}
		check(t, j.Truncate(edit, keep))
		must(j.Update(edit, keep, false, add(entries(1)...)))
		if got := must(j.Read(edit, Head{})); len(got) != int(seq) {
			t.Errorf("%s: %d records after the repair", edit, len(got))
		}
	}
}

func TestFind(t *testing.T) {
	j := open(t, t.TempDir())
	if _, err := j.Find(""); !errors.Is(err, ErrNoRuns) || problem.KindOf(err) != problem.Usage {
		t.Errorf("an empty journal gave %v", err)
	}
	for _, run := range []string{"fix", "fix-auth", "zoo", "Add-1"} {
		must(j.Create(run, entries(1)...))
	}
	must(j.Update("fix", Head{}, false, add(entries(1)...)))
	for prefix, want := range map[string]string{"": "Add-1", "fix": "fix", "FIX": "fix", "Fix-": "fix-auth", "a": "Add-1", "f": "", "%": "", "z_o": ""} {
		if got, err := j.Find(prefix); got != want || want == "" && problem.KindOf(err) != problem.Usage {
			t.Errorf("Find(%q) = %q, %v", prefix, got, err)
		}
	}
	var seen []string
	check(t, j.ReadAll(func(run string, records []Record, err error) {
		seen = append(seen, fmt.Sprint(run, " ", len(records), err))
	}))
	if want := []string{"Add-1 1 <nil>", "zoo 1 <nil>", "fix-auth 1 <nil>", "fix 2 <nil>"}; !slices.Equal(seen, want) {
		t.Errorf("got %q", seen)
	}
}

func TestReadOnlyWritesNothingAndFollowsWriters(t *testing.T) {
	parent := t.TempDir()
	dir, before := filepath.Join(parent, "belay"), files(parent)
	reader := must(OpenReadOnly(dir))
	defer reader.Close()
	if _, err := reader.Create("r"); err == nil || len(must(reader.Runs())) != 0 || must(reader.Policy()) != "" || files(parent) != before {
		t.Fatalf("a missing journal was written, or is not empty: %v", err)
	}
	writer := open(t, dir)
	must(writer.Create("r", entries(1)...))
	check(t, errors.Join(writer.SetPolicy("trusted"), writer.Close()))

	before = files(dir)
	if len(must(reader.Read("r", Head{}))) != 1 || must(reader.Policy()) != "trusted" || files(dir) != before {
		t.Fatalf("reading changed\n%s to\n%s", before, files(dir))
	}
	for want := 2; want <= 4; want++ {
		writer = open(t, dir)
		must(writer.Update("r", Head{}, false, add(Entry{"long", bytes.Repeat([]byte("1"), 9000)})))
		if want != 3 {
			check(t, writer.Close())
		}
		if got := must(reader.Read("r", Head{})); len(got) != want {
			t.Fatalf("read %d records, want %d", len(got), want)
		}
	}
}

func TestUnusableFilesAreRefusedUntouched(t *testing.T) {
	newer, garbage := t.TempDir(), t.TempDir()
	j := open(t, newer)
	check(t, errors.Join(j.db.conn.Exec("PRAGMA user_version = 2"), j.Close()))
	check(t, os.WriteFile(filepath.Join(garbage, fileName), bytes.Repeat([]byte("garbage "), 1000), 0o600))
	for dir, kind := range map[string]problem.Kind{newer: problem.Broken, garbage: problem.Integrity} {
		_, before, _ := strings.Cut(files(dir), "\n")
		for _, open := range []func(string) (*Journal, error){Open, OpenReadOnly} {
			_, err := open(dir)
			if worded, ok := errors.AsType[*problem.Error](err); !ok || worded.Kind != kind || !strings.HasSuffix(files(dir), "\n"+before) {
				t.Errorf("got %v, and the files\n%s", err, files(dir))
			}
		}
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	j := open(t, t.TempDir())
	head := must(j.Create("r", entries(1)...))[0].Head()
	big := add(Entry{"small", nil}, Entry{"big", make([]byte, 1<<20)})
	check(t, j.db.conn.Exec("PRAGMA max_page_count = 20"))
	if added, err := j.Update("r", head, true, big); added != nil || err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Fatalf("got %v", err)
	}
	check(t, j.db.conn.Exec("PRAGMA max_page_count = 100000"))
	if added := must(j.Update("r", head, true, big)); added[0].Seq != 2 {
		t.Errorf("the failed update left records: the next is %d", added[0].Seq)
	}
}
