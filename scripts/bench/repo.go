package main

import (
	"fmt"
	"os"
	"strings"
)

const (
	tinyFiles = 100
	// changed is the file that every gated change edits.
	changed = "src/a.txt"
)

// populate makes the repository: one commit of distinct files of about 1 KB, 100 to a directory.
func (s *site) populate(files int) error {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 5\nfirst\n")
	add := func(path, content string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	add(changed, "old\n")
	for i := 1; i < files; i++ {
		add(fmt.Sprintf("lib/d%d/f%d.txt", i/100, i), strings.Repeat(fmt.Sprintf("A line of text in file %07d.\n", i), 32))
	}
	return inOrder(
		func() error { return os.Mkdir(s.repo, 0o700) },
		s.does("git", "init", "-qb", "main"),
		func() error { return s.feed(stream.String(), "git", "fast-import", "--quiet") },
		s.does("git", "reset", "-q", "--hard"),
	)
}

// settle writes out what earlier work left in the page cache, so that nobody is timed for it.
func (s *site) settle() error {
	return inOrder(s.does("sync", "-f", s.root), s.does("git", "status", "--short"))
}
