package receipt

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browser starts the Chromium on PATH, with no way to reach another host.
func browser(t *testing.T) context.Context {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" {
		t.Skip("no Chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(2*time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-quic", "disable-sync", "no-pings", "no-proxy-server"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

// seen is what testdata/inspect.js finds.
type seen struct {
	Title, Text                   string
	Foreign, DeadLinks, Requests  int
	Nodes, Edges, Lanes, Overflow int
	Brightness, Contrast          float64
}

func TestPageInABrowser(t *testing.T) {
	s := newStory(t, markup).inRepo().eventful(markupPath)
	file := filepath.Join(t.TempDir(), "receipt.html")
	r := s.receipt()
	if err := os.WriteFile(file, must(r.Render(HTML, must(r.Patch(t.Context(), s.repo, nil)))), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, inspect := browser(t), string(must(os.ReadFile("testdata/inspect.js")))
	for scheme, width := range map[string]int64{"light": 1200, "dark": 390} {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+file)); err != nil {
			t.Fatal(err)
		}
		must(chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))
		got := must(chromedp.Run(ctx, chromedp.Evaluate[seen](inspect)))
		contains(t, got.Title, "Receipt: <script>")
		contains(t, got.Text, "3 gates earned", "+<script>document.title='ran'</script>", `\x1b[31m\u009b\u202e`, "which must fail", "PASS", "4.8k")
		got.Text = ""
		if got.Foreign+got.DeadLinks+got.Requests+got.Overflow > 0 || got.Nodes != 3 || got.Edges != 2 || got.Lanes != 4 ||
			got.Contrast < 4.5 || (got.Brightness > 0.5) != (scheme == "light") {
			t.Errorf("%s: %+v", scheme, got)
		}
	}
}
