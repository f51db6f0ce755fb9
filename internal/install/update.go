package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

const (
	maxArchive      = 256 << 20
	downloadTimeout = 30 * time.Minute
	smokeTimeout    = time.Minute
)

// Available compares a source's release with the running belay.
type Available struct {
	Current string `json:"current"`
	Latest  string `json:"latest"`
	Newer   bool   `json:"newer"`
}

// Check asks the source for its latest version, and changes nothing.
func Check(ctx context.Context, address string) (Available, error) {
	in, err := Info()
	if err != nil {
		return Available{}, err
	}
	return in.check(ctx, address)
}

func (in Installation) check(ctx context.Context, address string) (Available, error) {
	from, err := parseSource(address)
	if err != nil {
		return Available{}, err
	}
	latest, _, err := from.latest(ctx, in.Platform)
	if err != nil {
		return Available{}, problem.New(problem.Broken, "%w", err).Then("belay config get update_source")
	}
	return Available{in.Version, latest, in.isOlderThan(latest)}, nil
}

func (in Installation) isOlderThan(version string) bool {
	return semver.Compare("v"+in.Version, "v"+version) < 0
}

// Update switches to the source's release if it is newer. Whatever goes wrong, the old version stays in use.
func Update(ctx context.Context, address string) (Change, error) {
	in, err := Info()
	if err != nil {
		return Change{}, err
	}
	return in.update(ctx, address)
}

func (in Installation) update(ctx context.Context, address string) (Change, error) {
	unlock, err := in.lock()
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	from, err := parseSource(address)
	if err != nil {
		return Change{}, err
	}
	folder, err := in.stage(ctx, from)
	switch {
	case err != nil:
		return Change{}, problem.New(problem.KindOf(err), "%w; belay %s stays in use", err, in.Version).Then("belay update --check")
	case folder == "":
		return Change{in.Version, in.Version}, nil
	}
	return Change{in.Version, versionOf(folder)}, in.activate(folder)
}

// stage downloads a newer release, checks that it starts, and moves it into versions. It gives its folder, or "" if there is none.
func (in Installation) stage(ctx context.Context, from source) (string, error) {
	version, archive, err := from.latest(ctx, in.Platform)
	if err != nil || !in.isOlderThan(version) {
		return "", err
	}
	stage := filepath.Join(in.Root, ".stage")
	unpacked, file := filepath.Join(stage, "unpacked"), filepath.Join(stage, "archive")
	if err := errors.Join(os.RemoveAll(stage), os.MkdirAll(unpacked, 0o755)); err != nil {
		return "", fmt.Errorf("cannot make a folder for the download: %w", err)
	}
	defer os.RemoveAll(stage)
	if err := download(ctx, from, archive, file); err != nil {
		return "", err
	}
	if err := extract(file, unpacked, maxUnpacked); err != nil {
		return "", problem.New(problem.Integrity, "cannot unpack %s: %w", archive.File, err)
	}
	if err := smokeTest(ctx, filepath.Join(unpacked, program), version); err != nil {
		return "", err
	}
	if runner := filepath.Join(unpacked, runnerProgram); fsutil.Exists(runner) {
		if err := smokeTest(ctx, runner, version); err != nil {
			return "", err
		}
	}
	folder := version + "-" + strings.ToLower(archive.SHA256[:12])
	home := filepath.Join(in.Root, versions, folder)
	if folder == in.linkTarget(current) { // an older belay is running
		return folder, nil
	}
	if err := os.RemoveAll(home); err != nil {
		return "", err
	}
	return folder, os.Rename(unpacked, home)
}

func download(ctx context.Context, from source, archive Archive, file string) error {
	if archive.Size <= 0 || archive.Size > maxArchive {
		return fmt.Errorf("%s is said to have %d bytes, and the limit is 256 MiB", archive.File, archive.Size)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	hash := sha256.New()
	n, err := from.fetch(ctx, archive.File, io.MultiWriter(f, hash), archive.Size)
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	if n < archive.Size {
		return fmt.Errorf("the download of %s was cut short at %d of %d bytes", archive.File, n, archive.Size)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(sum, archive.SHA256) {
		return problem.New(problem.Integrity, "%s has the SHA-256 checksum %s, not the one in %s", archive.File, sum, ManifestName)
	}
	return nil
}

func smokeTest(ctx context.Context, executable, version string) error {
	ctx, cancel := context.WithTimeout(ctx, smokeTimeout)
	defer cancel()
	out, err := proc.Output(ctx, proc.Cmd{Args: []string{executable, "version"}})
	if err != nil {
		return fmt.Errorf("%s %s does not run on this machine: %s", filepath.Base(executable), version, text.Clip(text.Line(err.Error()), 300))
	}
	if !slices.Contains(strings.Fields(string(out)), version) {
		return fmt.Errorf("the release is called %s, but its program says %q", version, text.Clip(text.Line(string(out)), 80))
	}
	return nil
}
