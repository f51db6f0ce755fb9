package journal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func BenchmarkAmong1000Runs(b *testing.B) {
	dir := b.TempDir()
	entry := Entry{"note", []byte(`"` + strings.Repeat("x", 400) + `"`)}
	j := open(b, dir)
	for i := range 1000 {
		must(j.Create(fmt.Sprint("run-", i), slices.Repeat([]Entry{entry}, 25)...))
	}
	check(b, j.Close())
	b.Run("read one", func(b *testing.B) {
		for b.Loop() {
			j := must(OpenReadOnly(dir))
			must(j.Read(must(j.Find("")), Head{}))
			check(b, j.Close())
		}
	})
	b.Run("read all", func(b *testing.B) {
		for b.Loop() {
			j := must(OpenReadOnly(dir))
			check(b, j.ReadAll(func(_ string, _ []Record, err error) { check(b, err) }))
			check(b, j.Close())
		}
	})
	runs := 0
	b.Run("write one", func(b *testing.B) {
		for b.Loop() {
			runs++
			j, run := must(Open(dir)), fmt.Sprint("new-", runs)
			last := must(j.Create(run, entry))
			for i := 1; i <= 25; i++ {
				last = must(j.Update(run, last[0].Head(), i%8 == 0, add(entry)))
			}
			check(b, j.Close())
		}
	})
}
