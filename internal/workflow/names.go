package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"belay/internal/text"
)

// names gives calls their keys and ids.
type names struct {
	seen    map[[sha256.Size]byte]int
	earlier map[string]string
	taken   map[string]bool
}

func newNames(earlier map[string]string) *names {
	// Plans keep these two ids for themselves.
	n := &names{seen: map[[sha256.Size]byte]int{}, earlier: earlier, taken: map[string]bool{"planner": true, "final": true}}
	for _, id := range earlier {
		n.taken[id] = true
	}
	return n
}

// call names a call from its content. about stands in for a missing label.
func (n *names) call(content []byte, label, phase, about string) Call {
	sum := sha256.Sum256(content)
	n.seen[sum]++
	sum = sha256.Sum256(fmt.Append(sum[:], n.seen[sum]))
	c := Call{Key: hex.EncodeToString(sum[:16]), Label: label, Phase: phase}
	if c.ID = n.earlier[c.Key]; c.ID == "" {
		c.ID = n.id(c, about)
	}
	return c
}

// id takes the plainest name that is free.
func (n *names) id(c Call, about string) string {
	var choices []string
	base := text.Slug(c.Label, 40)
	if base != "" {
		choices = append(choices, base, strings.TrimPrefix(text.Slug(c.Phase, 16)+"-"+base, "-"))
	} else {
		base = cmp.Or(text.Slug(about[:min(len(about), 200)], 24), "agent")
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
