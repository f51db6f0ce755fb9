package reap

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"belay/internal/proc"
)

func TestKillingAChildEndsWhatLeftItsGroup(t *testing.T) {
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	printed, out := io.Pipe()
	pid := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(printed).ReadString('\n')
		pid <- strings.TrimSpace(line)
		kill()
	}()
	script := `setsid sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' & wait`
	wait, err := StartTidy(ctx, proc.Cmd{Args: []string{"sh", "-c", script}, Env: os.Environ(), Stdout: out})
	if err != nil || wait() == nil {
		t.Fatal("the child was not killed")
	}
	if environ, _ := os.ReadFile("/proc/" + <-pid + "/environ"); len(environ) > 0 {
		t.Error("its descendant is still alive")
	}
}
