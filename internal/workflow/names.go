package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"belay/internal/text"
)

// callNamer gives calls their keys and ids.
type callNamer struct {
	seen    map[[sha256.Size]byte]int
	earlier map[string]string
	taken   map[string]bool
}

func newCallNamer(earlier map[string]string) *callNamer {
	// Plans keep these two ids for themselves.
	n := &callNamer{seen: map[[sha256.Size]byte]int{}, earlier: earlier, taken: map[string]bool{"planner": true, "final": true}}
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

// id takes the plainest name that is free.
func (n *callNamer) id(c Call, about string) string {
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
