package attempt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/run"
)

// withoutCommittedText drops the text of each document that the base has as it was read. An agent
// can open such a file when it needs to, but the others reach it only through its prompt.
func (s *session) withoutCommittedText(ctx context.Context, documents []run.Source) ([]run.Source, error) {
	var names []string
	var places []int
	for i, d := range documents {
		if filepath.IsLocal(d.Path) {
			names, places = append(names, string(s.terms.Room.Base)+":"+d.Path), append(places, i)
		}
	}
	blobs, err := s.repo.ReadObjects(ctx, names...)
	if err != nil {
		return nil, fmt.Errorf("cannot look for the plan's documents in its base: %w", err)
	}
	documents = slices.Clone(documents)
	for i, blob := range blobs {
		if sum := sha256.Sum256(blob); hex.EncodeToString(sum[:]) == documents[places[i]].SHA256 {
			documents[places[i]].Text = ""
		}
	}
	return documents, nil
}
