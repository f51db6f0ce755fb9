package journal

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestWorksWithoutSharedMemory(t *testing.T) {
	for _, existing := range []bool{false, true} {
		dir := t.TempDir()
		path, want := filepath.Join(dir, fileName), ""
		if existing {
			j := must(Open(dir))
			want = "trusted"
			check(t, j.SetPolicy(want))
			check(t, j.Close())
		}
		// A pipe in the index's place cannot be sized or mapped.
		check(t, syscall.Mkfifo(path+"-shm", 0o600))
		first, second, reader := open(t, dir), open(t, dir), must(OpenReadOnly(dir))
		if !usesRollback(path) {
			t.Fatal("the journal still has a write-ahead log")
		}
		for i, writer := range []*Journal{first, second, first} {
			if got := must(reader.Policy()); got != want {
				t.Errorf("read %q, want %q", got, want)
			}
			want = string(rune('a' + i))
			check(t, writer.SetPolicy(want))
		}
		check(t, reader.Close())
	}
}
