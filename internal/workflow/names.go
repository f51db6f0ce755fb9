package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"strings"

	"belay/internal/redact"
	"belay/internal/text"
)

// callNamer gives calls their keys and ids.
type callNamer struct {
	seen     map[[sha256.Size]byte]int
	earlier  map[string]string
	taken    map[string]bool
	redactor *redact.Redactor
}

func newCallNamer(earlier map[string]string, redactor *redact.Redactor) *callNamer {
	if redactor == nil {
		home, _ := os.UserHomeDir() // Without one, there is no home to hide.
		redactor = redact.New(os.Environ(), home)
	}
	// Plans keep these two ids for themselves.
	n := &callNamer{seen: map[[sha256.Size]byte]int{}, earlier: earlier, redactor: redactor, taken: map[string]bool{"planner": true, "final": true}}
	for _, id := range earlier {
		n.taken[id] = true
	}
	return n
}

// call names a call. Its key is the hash of its content and of how many equal calls came before,
// so it does not depend on the order of different calls. about stands in for a missing label.
func (n *callNamer) call(content []byte, label, phase, about string) Call {
	sum := sha256.Sum256(content)
	n.seen[sum]++
	sum = sha256.Sum256(fmt.Append(sum[:], n.seen[sum]))
	c := Call{Key: hex.EncodeToString(sum[:16]), Label: label, Phase: phase}
	if c.ID = n.earlier[c.Key]; c.ID == "" {
		c.ID = n.id(c, about)
	}
	return c
}

// slug redacts first, since a secret that is cut short or in lower case is no longer recognized.
func (n *callNamer) slug(s string, most int) string {
	s = n.redactor.String(s)
	return text.Slug(s[:min(len(s), 200)], most)
}

// id takes the plainest name that is free.
func (n *callNamer) id(c Call, about string) string {
	var choices []string
	base := n.slug(c.Label, 40)
	if base != "" {
		choices = append(choices, base, strings.TrimPrefix(n.slug(c.Phase, 16)+"-"+base, "-"))
	} else {
		base = cmp.Or(n.slug(about, 24), "agent")
	}
	id := base + "-" + c.Key[:20]
	for _, choice := range append(choices, base+"-"+c.Key[:6]) {
		if !n.taken[choice] {
			id = choice
			break
		}
	}
	n.taken[id] = true
	return id
}
