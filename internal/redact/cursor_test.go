package redact

import "testing"

func TestCursorNames(t *testing.T) {
	for name, want := range map[string]bool{
		"nextPageToken": true, "next_page_token": true, "NextContinuationToken": true, "pageToken": true,
		"accessToken": false, "FACEBOOK_PAGE_TOKEN": false, "NEXT_AUTH_TOKEN": false, "nextPage": false,
	} {
		if isCursorName(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
