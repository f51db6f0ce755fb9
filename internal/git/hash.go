package git

import "belay/internal/text"

// Hash is the full id of a commit, a tree or a blob. "" stands for none.
// A name that git has yet to resolve, such as a branch or "HEAD~1", is a plain string.
type Hash string

// Short is the start of the id, for people.
func (h Hash) Short() string { return text.Short(string(h)) }

// TreeOf names the tree of a commit, for git to resolve.
func (h Hash) TreeOf() string { return string(h) + "^{tree}" }
