package schema

import "slices"

// restore undoes the conversion: it drops the nulls that stand for absent
// properties, and reads values that travelled as text. What does not fit is
// left for validation to name.
func (f *form) restore(v *value) *value {
	for _, option := range f.options {
		if len(f.options) == 1 || option.fits(v) {
			return option.restore(v)
		}
	}
	switch {
	case f.asText && v.is("string"):
		if inner, err := parse([]byte(v.text)); err == nil {
			return inner
		}
	case f.items != nil && v.is("array"):
		out := array()
		for _, item := range v.items {
			out.items = append(out.items, f.items.restore(item))
		}
		return out
	case f.props != nil && v.is("object"):
		out := object()
		for _, key := range v.keys {
			switch prop, member := f.props[key], v.get(key); {
			case prop == nil:
				out.set(key, member)
			case !member.is("null") || f.required[key] || prop.fits(member):
				out.set(key, prop.restore(member))
			}
		}
		return out
	}
	return v
}

// fits tells the options of a union apart, by type, keys and enumerated values.
func (f *form) fits(v *value) bool {
	switch {
	case f.asText:
		return v.is("string")
	case len(f.options) > 0:
		return slices.ContainsFunc(f.options, func(option *form) bool { return option.fits(v) })
	case len(f.enum) > 0:
		return slices.ContainsFunc(f.enum, func(e *value) bool { return e.kind == v.kind && e.text == v.text })
	}
	for _, key := range v.keys {
		prop, member := f.props[key], v.get(key)
		if prop == nil || (len(prop.enum) > 0 && !member.is("null") && !prop.fits(member)) {
			return false
		}
	}
	return slices.Contains(f.types, v.kind) || (v.is("number") && slices.Contains(f.types, "integer"))
}

// example builds at most left values, as a schema may be recursive.
func (f *form) example(depth int, left *int) *value {
	*left--
	switch {
	case *left < 0 || depth > 12:
		return null()
	case f.asText:
		return object()
	case len(f.options) > 0:
		return f.options[0].example(depth+1, left)
	case len(f.enum) > 0:
		return f.enum[0]
	}
	switch f.types[0] {
	case "object":
		out := object()
		for _, name := range f.names {
			out.set(name, f.props[name].example(depth+1, left))
		}
		return out
	case "array":
		return array(f.items.example(depth+1, left))
	case "string":
		return str("example")
	case "boolean":
		return boolean(true)
	case "null":
		return null()
	}
	return &value{kind: "number", text: "1"}
}
