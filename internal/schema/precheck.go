package schema

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxParts = 100_000

func errTooManyParts() error { return fmt.Errorf("it expands to more than %d parts", maxParts) }

// prechecker refuses a schema that would make validation loop, take exponential time, or fail for every answer.
type prechecker struct {
	doc   *value
	seen  map[*value]bool
	open  map[*value]bool
	parts int
}

func precheck(doc *value) error {
	v := prechecker{doc: doc, seen: map[*value]bool{}, open: map[*value]bool{}}
	return v.visit(doc)
}

func (p *prechecker) visit(s *value) error {
	if p.seen[s] {
		return nil
	}
	p.seen[s] = true
	if !s.is("object") && !s.is("boolean") {
		return fmt.Errorf(`%.40s stands where a schema, such as {"type": "string"}, belongs`, s.json())
	}
	for _, kind := range s.get("type").strings() {
		if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, kind) {
			return fmt.Errorf("%.40q is not a JSON Schema type", kind)
		}
	}
	if s.get("$dynamicRef") != nil || (s != p.doc && s.get("$id") != nil) {
		return errors.New("$dynamicRef and a nested $id are not supported")
	}
	if err := p.expand(s); err != nil {
		return err
	}
	children, _ := p.sameValueSchemas(s) // expand has reported any error
	for _, child := range append(children, subschemas(s,
		"items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames",
		"properties patternProperties $defs definitions")...) {
		if err := p.visit(child); err != nil {
			return err
		}
	}
	return nil
}

// expand follows every schema that applies to the same value as s.
func (p *prechecker) expand(s *value) error {
	if p.open[s] {
		return errors.New("a $ref leads back to itself")
	}
	p.parts++
	if p.parts > maxParts {
		return errTooManyParts()
	}
	p.open[s] = true
	defer delete(p.open, s)
	children, err := p.sameValueSchemas(s)
	for i := 0; err == nil && i < len(children); i++ {
		err = p.expand(children[i])
	}
	return err
}

// sameValueSchemas lists the subschemas that apply to the same value as s, rather than to a part of it.
func (p *prechecker) sameValueSchemas(s *value) ([]*value, error) {
	children := subschemas(s, "allOf anyOf oneOf not if then else", "dependentSchemas dependencies")
	if ref := s.get("$ref"); ref != nil {
		target := resolve(p.doc, ref.text)
		if target == nil {
			return nil, fmt.Errorf(`$ref %.80q must point inside the schema, like "#/$defs/name"`, ref.text)
		}
		children = append(children, target)
	}
	return children, nil
}

// subschemas lists what lies under keywords that hold schemas directly, and by name.
func subschemas(s *value, direct, named string) []*value {
	var out []*value
	for keyword := range strings.FieldsSeq(direct) {
		if child := s.get(keyword); child.is("array") {
			out = append(out, child.items...)
		} else if child != nil {
			out = append(out, child)
		}
	}
	for keyword := range strings.FieldsSeq(named) {
		for _, name := range s.get(keyword).names() {
			if child := s.get(keyword).get(name); keyword != "dependencies" || !child.is("array") {
				out = append(out, child)
			}
		}
	}
	return out
}

// resolve follows a JSON pointer within doc. It is nil for any other reference.
func resolve(doc *value, ref string) *value {
	ref, err := url.PathUnescape(ref)
	parts := strings.Split(ref, "/")
	if err != nil || parts[0] != "#" {
		return nil
	}
	for _, part := range parts[1:] {
		if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(doc.list()) {
			doc = doc.items[i]
		} else {
			doc = doc.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(part))
		}
	}
	return doc
}
