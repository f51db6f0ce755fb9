package journal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
)

const (
	processes, goroutines, rounds = 10, 3, 5
	childDir                      = "BELAY_TEST_JOURNAL"
)

// count appends how many records it found, so that a lost or doubled update shows.
func count(t *testing.T, dir string) {
	j := open(t, dir)
	if _, err := j.Create("shared"); !errors.Is(err, ErrExists) {
		check(t, err)
	}
	must(j.Create(strconv.Itoa(os.Getpid()), entries(1)...))
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for round := range rounds {
				must(j.Update("shared", Head{}, round == 0, func(missed []Record) ([]Entry, error) {
					return []Entry{{"count", fmt.Append(nil, len(missed))}}, nil
				}))
			}
		})
	}
	all.Wait()
}

func TestProcessesCreateAndWriteAtOnce(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		count(t, dir)
		return
	}
	dir := t.TempDir() + "/belay"
	done := make(chan error, processes)
	for range processes {
		go func() {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), childDir+"="+dir)
			out, err := child.CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, out)
			}
			done <- err
		}()
	}
	for finished := 0; finished < processes; {
		select {
		case err := <-done:
			finished++
			if err != nil {
				t.Error(err)
			}
		default:
			reader := must(OpenReadOnly(dir))
			check(t, reader.ReadAll(func(_ string, _ []Record, err error) { check(t, err) }))
			check(t, reader.Close())
		}
	}
	j := open(t, dir)
	records := must(j.Read("shared", Head{}))
	if runs := must(j.Runs()); len(records) != processes*goroutines*rounds || len(runs) != processes+1 {
		t.Fatalf("%d records and %d runs", len(records), len(runs))
	}
	for i, r := range records {
		if string(r.Body) != strconv.Itoa(i) {
			t.Fatalf("record %d was decided on %s records", r.Seq, r.Body)
		}
	}
}
