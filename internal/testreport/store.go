package testreport

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	storedVersion = 1
	// maxStored allows for JSON that escapes every byte of every name.
	maxStored = 8 * maxNameBytes
)

type stored struct {
	Version int `json:"version"`
	Report
}

// Encode writes the report as compressed JSON.
func (r Report) Encode(w io.Writer) error {
	zipped := gzip.NewWriter(w)
	if err := errors.Join(json.NewEncoder(zipped).Encode(stored{storedVersion, r}), zipped.Close()); err != nil {
		return fmt.Errorf("write test results: %w", err)
	}
	return nil
}

// Decode reads what Encode wrote. A cache should treat an error as a miss.
func Decode(r io.Reader) (Report, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return Report{}, fmt.Errorf("read test results: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(zipped, maxStored))
	if err != nil {
		return Report{}, fmt.Errorf("read test results: %w", err)
	}
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return Report{}, fmt.Errorf("read test results: %w", err)
	}
	if s.Version != storedVersion {
		return Report{}, fmt.Errorf("read test results: unknown version %d", s.Version)
	}
	return s.Report, nil
}
