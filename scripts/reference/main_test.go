package main

import (
	"os"
	"testing"
)

func TestReferenceIsCurrent(t *testing.T) {
	stored, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(stored) != reference() {
		t.Fatal("docs/commands.md is out of date. Run: make docs")
	}
}
