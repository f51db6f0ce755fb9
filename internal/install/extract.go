package install

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxUnpacked = 512 << 20
	maxEntries  = 1000
)

// extract unpacks the plain files of a .tar.gz, up to most bytes. Nothing can land outside dir.
func extract(archive, dir string, most int64) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	entries := tar.NewReader(unzipped)
	for range maxEntries + 1 {
		entry, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !filepath.IsLocal(entry.Name) || slices.Contains(strings.Split(entry.Name, "/"), ".."):
			return fmt.Errorf("%q would land outside its folder", entry.Name)
		case entry.Typeflag == tar.TypeDir:
			continue
		case entry.Typeflag != tar.TypeReg:
			return fmt.Errorf("%q is a link or a device, not a plain file", entry.Name)
		case entry.Size > most:
			return errors.New("it unpacks to more than 512 MiB")
		}
		most -= entry.Size
		if err := write(root, entry, entries); err != nil {
			return err
		}
	}
	return errors.New("it holds more than 1,000 files")
}

func write(root *os.Root, entry *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(entry.Name), 0o755); err != nil {
		return err
	}
	f, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|entry.FileInfo().Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.CopyN(f, content, entry.Size)
	return errors.Join(err, f.Sync(), f.Close())
}
