package attempt

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/run"
)

// plainFileMode is git's mode for a file that is neither executable nor a link.
const plainFileMode = "100644"

// MediaFiles lists the pictures, fonts, sounds and films that a snapshot adds or changes.
// A file counts only if its name and its content both say so, and it is not executable.
func MediaFiles(ctx context.Context, repo *git.Repo, snapshot run.Snapshot) (media []string, _ error) {
	if !slices.ContainsFunc(snapshot.Paths(), hasMediaName) {
		return nil, nil
	}
	changes, err := repo.Changes(ctx, snapshot.Base, snapshot.Tree)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.NewMode != plainFileMode || !hasMediaName(c.Path) })
	ids := make([]string, len(changes))
	for i, c := range changes {
		ids[i] = string(c.NewID)
	}
	isMediaBlob := map[string]bool{}
	err = eachSmallBlob(ctx, repo, ids, func(id string, blob []byte) error {
		isMediaBlob[id] = isMedia(blob)
		return nil
	})
	for _, c := range changes {
		if isMediaBlob[string(c.NewID)] {
			media = append(media, c.Path)
		}
	}
	return media, err
}

func hasMediaName(file string) bool {
	return slices.Contains([]string{
		".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico", ".ttf", ".otf", ".woff", ".woff2",
		".mp3", ".wav", ".ogg", ".mp4", ".webm",
	}, strings.ToLower(path.Ext(file)))
}

// isMedia reports whether content starts as a media format does, and is not text behind that start.
func isMedia(data []byte) bool {
	kind := http.DetectContentType(data)
	family, _, _ := strings.Cut(kind, "/")
	avif := len(data) >= 12 && string(data[4:12]) == "ftypavif" // which DetectContentType does not know
	if !avif && kind != "application/ogg" && !slices.Contains([]string{"image", "font", "audio", "video"}, family) {
		return false
	}
	_, source := asSource(data)
	return !source
}
