// Belay supervises Codex on work that is too important to run blind.
package main

import (
	"os"

	"belay/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
