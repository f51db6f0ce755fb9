package attempt

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/git"
	"belay/internal/prompt"
	"belay/internal/text"
)

const (
	// maxScanned is the largest diff that is searched for credentials. A person must pass a larger one.
	maxScanned = 32 << 20
	// maxDecoded is the largest binary file that is read, to see whether it is source.
	maxDecoded = 8 << 20
)

// reviewDiff is a change as its reviewer is shown it.
type reviewDiff struct {
	quoted  string
	unshown []string      // files that are cut short, or binary
	decoded []string      // files that git takes for binary, and that are shown as text
	whole   boundedBuffer // to search for credentials
}

// readDiff gives each changed file its share of the prompt, and shows as text any source that git would hide.
func readDiff(ctx context.Context, repo *git.Repo, from, to git.Hash) (*reviewDiff, error) {
	d, shares := &reviewDiff{}, &prompt.DiffShares{}
	if err := repo.Diff(ctx, git.DiffRequest{From: from, To: to}, io.MultiWriter(shares, &d.whole)); err != nil {
		return nil, err
	}
	if binary := shares.Binary(); len(binary) > 0 {
		var err error
		if from, to, d.decoded, err = decodedTrees(ctx, repo, from, to, binary); err != nil {
			return nil, fmt.Errorf("cannot read the change's binary files: %w", err)
		}
		if len(d.decoded) > 0 {
			shares = &prompt.DiffShares{}
			if err := repo.Diff(ctx, git.DiffRequest{From: from, To: to}, shares); err != nil {
				return nil, err
			}
		}
		d.whole = boundedBuffer{} // A credential may be in a file that is truly binary, as in a database.
		if err := repo.Diff(ctx, git.DiffRequest{From: from, To: to, Text: true}, &d.whole); err != nil {
			return nil, err
		}
	}
	d.quoted, d.unshown = shares.Quote()
	return d, nil
}

// decodedTrees gives the two trees with those of the binary files that are source replaced by plain UTF-8.
func decodedTrees(ctx context.Context, repo *git.Repo, from, to git.Hash, binary []string) (newFrom, newTo git.Hash, decoded []string, err error) {
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return "", "", nil, err
	}
	slices.Sort(binary)
	var ids []string
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		_, found := slices.BinarySearch(binary, c.Path)
		if found {
			ids = append(ids, string(c.OldID), string(c.NewID))
		}
		return !found
	})
	plain, err := decodeBlobs(ctx, repo, slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	if err != nil {
		return "", "", nil, err
	}
	var before, after []git.Change
	for _, c := range changes {
		if plain[string(c.NewID)] == "" && (!c.Deleted() || plain[string(c.OldID)] == "") {
			continue
		}
		decoded = append(decoded, c.Path)
		if !c.Added() { // If the old side is truly binary, the new one is shown as an added file.
			before = append(before, git.Change{Path: c.Path, NewMode: c.OldMode, NewID: plain[string(c.OldID)]})
		}
		if !c.Deleted() {
			after = append(after, git.Change{Path: c.Path, NewMode: c.NewMode, NewID: plain[string(c.NewID)]})
		}
	}
	if newFrom, err = repo.Apply(ctx, from, before); err == nil {
		newTo, err = repo.Apply(ctx, to, after)
	}
	return newFrom, newTo, decoded, err
}

// decodeBlobs stores the text of each blob that is source, and maps its id to that text's.
func decodeBlobs(ctx context.Context, repo *git.Repo, ids []string) (map[string]git.Hash, error) {
	plain := map[string]git.Hash{}
	return plain, eachSmallBlob(ctx, repo, ids, func(id string, blob []byte) (err error) {
		if source, ok := asSource(blob); ok && blob != nil {
			plain[id], err = repo.WriteBlob(ctx, []byte(source))
		}
		return err
	})
}

// eachSmallBlob reads those of the blobs that are no larger than maxDecoded, a few at a time.
func eachSmallBlob(ctx context.Context, repo *git.Repo, ids []string, visit func(id string, blob []byte) error) error {
	if len(ids) == 0 {
		return nil
	}
	sizes, err := repo.Sizes(ctx, ids...)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return sizes[id] > maxDecoded })
	for batch := range slices.Chunk(ids, 16) {
		blobs, err := repo.ReadObjects(ctx, batch...)
		if err != nil {
			return err
		}
		for i, blob := range blobs {
			if err := visit(batch[i], blob); err != nil {
				return err
			}
		}
	}
	return nil
}

// asSource decodes a file that is text but for its encoding or some NUL bytes, each of which becomes a visible sign.
func asSource(data []byte) (source string, ok bool) {
	var nuls [2]int
	for i, b := range data {
		if b == 0 {
			nuls[i%2]++
		}
	}
	// UTF-16 with no byte order mark has a NUL in every other byte, as long as it is mostly ASCII.
	marked := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
	if !marked && nuls[0] == 0 && nuls[1] > len(data)/4 {
		data = slices.Concat([]byte("\xff\xfe"), data)
	} else if !marked && nuls[1] == 0 && nuls[0] > len(data)/4 {
		data = slices.Concat([]byte("\xfe\xff"), data)
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return "", false
	}
	// A run of NULs counts once, so that padding cannot make source look binary.
	var out strings.Builder
	var odd, all int
	previous := ' '
	for _, r := range string(decoded) {
		if r == 0 && previous == 0 {
			continue
		}
		all++
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			odd++
		}
		previous = r
		if r == 0 {
			r = '␀'
		}
		out.WriteRune(r)
	}
	return out.String(), odd*5 <= all
}

// boundedBuffer keeps the start of a diff.
type boundedBuffer struct {
	kept bytes.Buffer
	cut  bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	room := min(len(p), maxScanned-b.kept.Len())
	b.kept.Write(p[:room])
	b.cut = b.cut || room < len(p)
	return len(p), nil
}
