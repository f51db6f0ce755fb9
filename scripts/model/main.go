// Model serves a play on loopback, for trying belay by hand with no account.
//
//	go run ./scripts/model PLAY CODEX_HOME
//
// It writes CODEX_HOME/config.toml, and serves until it is interrupted.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"belay/internal/scripted"
	"belay/internal/scripted/play"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: model PLAY CODEX_HOME")
	}
	if err := serve(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func serve(file, home string) error {
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	p, err := play.Parse(string(source), filepath.Dir(file))
	if err != nil {
		return err
	}
	server, err := scripted.Start(p.Reply)
	if err != nil {
		return err
	}
	defer server.Close()
	defer p.Close()
	if err := server.WriteHome(home); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
	return nil
}
