// Dist builds belay's release archives, their checksums and the manifest that
// `belay update` reads. Run it from the repository's root.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/install"
	"belay/internal/proc"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

type release struct{ version, out, checkout string }

func main() {
	r := release{checkout: "."}
	flag.StringVar(&r.version, "version", install.Version, "the release's version")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	targets := flag.String("target", allTargets, "the platforms to build, separated by commas")
	flag.Parse()
	if err := r.build(context.Background(), strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r release) build(ctx context.Context, targets []string) error {
	if !install.ValidVersion(r.version) {
		return fmt.Errorf("the version %q is not of the form 1.2.3", r.version)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	manifest := install.Manifest{Version: r.version}
	var sums strings.Builder
	for _, target := range targets {
		archive, err := r.archive(ctx, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		manifest.Archives = append(manifest.Archives, archive)
		fmt.Fprintf(&sums, "%s  %s\n", archive.SHA256, archive.File)
		fmt.Println(filepath.Join(r.out, archive.File))
	}
	listing, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), []byte(sums.String()), 0o644),
		os.WriteFile(filepath.Join(r.out, install.ManifestName), append(listing, '\n'), 0o644))
}

func (r release) archive(ctx context.Context, target string) (install.Archive, error) {
	system, arch, ok := strings.Cut(target, "/")
	if !ok {
		return install.Archive{}, errors.New("a target is of the form linux/amd64")
	}
	name, extension, pack := "belay", ".tar.gz", packTar
	if system == "windows" {
		name, extension, pack = "belay.exe", ".zip", packZip
	}
	binary, err := r.compile(ctx, ".", "belay", system, arch)
	if err != nil {
		return install.Archive{}, err
	}
	files := []file{{name, 0o755, binary}}
	if system != "windows" { // There belay runs no checks, and so has no use for runners.
		runner, err := r.compile(ctx, "runner", "belay-runner", system, arch)
		if err != nil {
			return install.Archive{}, err
		}
		files = append(files, file{"belay-runner", 0o755, runner})
	}
	for _, name := range []string{"LICENSE", "README.md", "CHANGELOG.md"} {
		data, err := os.ReadFile(filepath.Join(r.checkout, name))
		if err != nil {
			return install.Archive{}, err
		}
		files = append(files, file{name, 0o644, data})
	}
	data, err := pack(files)
	if err != nil {
		return install.Archive{}, err
	}
	sum := sha256.Sum256(data)
	name = fmt.Sprintf("belay_%s_%s_%s%s", r.version, system, arch, extension)
	return install.Archive{Platform: target, File: name, SHA256: hex.EncodeToString(sum[:]), Size: int64(len(data))},
		os.WriteFile(filepath.Join(r.out, name), data, 0o644)
}

// compile builds cmd/PROGRAM of the module in a directory of the checkout.
func (r release) compile(ctx context.Context, module, program, system, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "belay-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, program)
	err = proc.Run(ctx, proc.Cmd{
		Args: []string{"go", "build", "-trimpath", "-ldflags", "-s -w -X belay/internal/install.Version=" + r.version, "-o", binary, "./cmd/" + program},
		Dir:  filepath.Join(r.checkout, module),
		Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch),
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
