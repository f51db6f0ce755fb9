package schema

import (
	"fmt"
	"slices"
	"strings"
)

// form is one schema in strict form, with what is needed to undo the conversion.
type form struct {
	strict   *value
	types    []string
	enum     []*value
	asText   bool    // the value travels as JSON text in a string
	options  []*form // of a union, or the one target of a reference
	names    []string
	props    map[string]*form
	required map[string]bool
	items    *form
}

type converter struct {
	doc   *value
	refs  map[string]*form
	defs  *value
	forms int
	enums int // values that the strict form lists so far
}

// convert gives a schema's strict form, in one of four ways. A $ref becomes a shared
// definition, and a union an anyOf. A schema that the strict form cannot express
// becomes a string of JSON text. Anything else is converted by its type.
func (c *converter) convert(s *value) *form {
	f := &form{strict: object()}
	c.forms++
	if c.forms > maxParts {
		return f
	}
	if ref := s.get("$ref"); ref != nil && s != c.doc && s.get("properties") == nil {
		return c.reference(ref.text)
	}
	s = c.flatten(s, object())
	f.types, f.enum = s.get("type").strings(), s.get("enum").list()
	if only := s.get("const"); only != nil {
		f.enum = []*value{only}
	}
	if len(f.types) == 0 {
		f.types = impliedTypes(s, f.enum)
	}
	options := append(slices.Clone(s.get("anyOf").list()), s.get("oneOf").list()...)
	switch {
	case len(options) > 0 && s.get("properties") == nil && s.get("items") == nil && len(f.enum) == 0:
		union := array()
		for _, option := range options {
			option = c.flattenWithType(option, s.get("type"))
			f.options = append(f.options, c.convert(option))
			union.items = append(union.items, f.options[len(f.options)-1].strict)
		}
		f.types = nil
		f.strict.set("anyOf", union)
	case !expressible(s, f.types):
		f.asText = true
		f.strict.set("type", str("string")).set("description", str("JSON text of a value that matches this schema: "+string(s.json())))
		return f
	default:
		c.convertByType(f, s)
	}
	describe(f.strict, s)
	c.limitEnum(f)
	return f
}

// The model service's limits on enumerations.
const (
	maxEnumValues = 1000 // in a whole schema
	longEnum      = 250  // values, beyond which maxEnumBytes applies
	maxEnumBytes  = 15000
)

// limitEnum moves an enumeration that the service would refuse into the description.
// The answer is still held to it, by the original schema.
func (c *converter) limitEnum(f *form) {
	if f.strict.get("enum") == nil {
		return
	}
	listed := f.strict.get("enum").json()
	if c.enums+len(f.enum) <= maxEnumValues && (len(f.enum) <= longEnum || len(listed) <= maxEnumBytes) {
		c.enums += len(f.enum)
		return
	}
	f.strict.keys = slices.DeleteFunc(f.strict.keys, func(key string) bool { return key == "enum" })
	delete(f.strict.fields, "enum")
	notes := append(f.strict.get("description").strings(), "(one of: "+string(listed)+")")
	f.strict.set("description", str(strings.Join(notes, " ")))
}

func (c *converter) reference(ref string) *form {
	if f := c.refs[ref]; f != nil {
		return f
	}
	name := fmt.Sprintf("d%d", len(c.refs)+1)
	f := &form{strict: object().set("$ref", str("#/$defs/"+name))}
	c.refs[ref] = f
	f.options = []*form{c.convert(resolve(c.doc, ref))}
	c.defs.set(name, f.options[0].strict)
	return f
}

// flatten copies s into one schema with its allOf parts and the target of its $ref.
func (c *converter) flatten(s, into *value) *value {
	for _, key := range s.names() {
		switch v := s.get(key); key {
		case "allOf":
			for _, part := range v.list() {
				c.flatten(part, into)
			}
		case "$ref":
			c.flatten(resolve(c.doc, v.text), into)
		case "required":
			into.set(key, array(slices.Concat(into.get(key).list(), v.list())...))
		case "properties":
			if into.get(key) == nil {
				into.set(key, object())
			}
			for _, name := range v.names() {
				into.get(key).set(name, v.get(name))
			}
		default:
			into.set(key, v)
		}
	}
	return into
}

// flattenWithType gives an option of a union the type that the union states.
func (c *converter) flattenWithType(option, kind *value) *value {
	if kind == nil || option.get("$ref") != nil {
		return option
	}
	return c.flatten(option, object().set("type", kind))
}

func (c *converter) convertByType(f *form, s *value) {
	types := array()
	for _, kind := range f.types {
		types.items = append(types.items, str(kind))
	}
	if len(types.items) == 1 {
		types = types.items[0]
	}
	f.strict.set("type", types)
	if len(f.enum) > 0 {
		f.strict.set("enum", array(f.enum...))
	}
	if slices.Contains(f.types, "array") {
		f.items = c.convert(s.get("items"))
		f.strict.set("items", f.items.strict)
	}
	if !slices.Contains(f.types, "object") {
		return
	}
	f.props, f.required = map[string]*form{}, map[string]bool{}
	f.names = s.get("properties").names()
	for _, name := range s.get("required").strings() {
		f.required[name] = true
		if s.get("properties").get(name) == nil {
			f.names = append(f.names, name)
		}
	}
	props := object()
	for _, name := range f.names {
		prop := c.convert(s.get("properties").get(name))
		f.props[name] = prop
		props.set(name, prop.strict)
		if !f.required[name] && !prop.fits(null()) {
			props.set(name, object().set("anyOf", array(prop.strict, object().set("type", str("null")))))
		}
	}
	closeObject(f.strict, props)
}

// closeObject makes s require exactly props.
func closeObject(s, props *value) *value {
	required := array()
	for _, name := range props.keys {
		required.items = append(required.items, str(name))
	}
	return s.set("properties", props).set("required", required).set("additionalProperties", boolean(false))
}

func impliedTypes(s *value, enum []*value) []string {
	switch {
	case s.get("properties") != nil:
		return []string{"object"}
	case s.get("items") != nil:
		return []string{"array"}
	}
	var types []string
	for _, v := range enum {
		if !slices.Contains(types, v.kind) {
			types = append(types, v.kind)
		}
	}
	return types
}

// expressible is false for any value at all, objects with free keys, and tuples.
func expressible(s *value, types []string) bool {
	if slices.Contains(types, "object") {
		extra := s.get("additionalProperties")
		noExtras := extra.is("boolean") && extra.text == "false"
		return s.get("patternProperties") == nil && !extra.is("object") && (noExtras || s.get("properties") != nil)
	}
	return len(types) > 0 && s.get("prefixItems") == nil && !s.get("items").is("array")
}

// describe carries over the constraints that the API enforces, and tells the model of the others.
func describe(strict, s *value) {
	notes := s.get("description").strings()
	for _, key := range s.keys {
		switch key {
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "pattern":
			strict.set(key, s.get(key))
		case "minLength", "maxLength", "format", "uniqueItems", "not", "default":
			notes = append(notes, fmt.Sprintf("(%s: %s)", key, s.get(key).json()))
		}
	}
	if len(notes) > 0 {
		strict.set("description", str(strings.Join(notes, " ")))
	}
}
