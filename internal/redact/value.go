package redact

import (
	"bytes"
	"encoding/json"
	"reflect"
	"sync"
)

// Value redacts every string and raw JSON document that exported fields lead to, however deep.
// It leaves named string types, which are belay's own words, such as a state or a role.
// The original is never changed, and the result shares with it whatever had nothing to mask.
// The value must have no cycle.
func Value[T any](r *Redactor, value T) T {
	if r == nil {
		return value
	}
	if clean, changed := r.value(reflect.ValueOf(&value).Elem()); changed {
		return clean.Interface().(T)
	}
	return value
}

var (
	stringType  = reflect.TypeFor[string]()
	rawJSONType = reflect.TypeFor[json.RawMessage]()
)

// value gives a redacted copy of v, if there was anything to mask.
func (r *Redactor) value(v reflect.Value) (clean reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() != stringType {
			break
		}
		if masked := r.String(v.String()); masked != v.String() {
			return reflect.ValueOf(masked), true
		}
	case reflect.Interface:
		if !v.IsNil() {
			return r.value(v.Elem())
		}
	case reflect.Pointer:
		if v.IsNil() {
			break
		}
		if target, changed := r.value(v.Elem()); changed {
			return copyOf(target).Addr(), true
		}
	case reflect.Struct:
		return r.fields(v)
	case reflect.Slice, reflect.Array:
		return r.items(v)
	case reflect.Map:
		return r.entries(v)
	}
	return v, false
}

func (r *Redactor) fields(v reflect.Value) (clean reflect.Value, changed bool) {
	clean = v
	for _, i := range exportedFields(v.Type()) {
		if field, masked := r.value(v.Field(i)); masked {
			if !changed {
				clean, changed = copyOf(v), true
			}
			clean.Field(i).Set(field)
		}
	}
	return clean, changed
}

func (r *Redactor) items(v reflect.Value) (clean reflect.Value, changed bool) {
	if v.Type() == rawJSONType {
		masked := r.JSON(v.Bytes())
		return reflect.ValueOf(masked), !bytes.Equal(masked, v.Bytes())
	}
	clean = v
	for i := range v.Len() {
		item, masked := r.value(v.Index(i))
		if !masked {
			continue
		}
		if !changed {
			clean, changed = copyOf(v), true
			if v.Kind() == reflect.Slice {
				clean.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
			}
		}
		clean.Index(i).Set(item)
	}
	return clean, changed
}

func (r *Redactor) entries(v reflect.Value) (clean reflect.Value, changed bool) {
	clean = reflect.MakeMap(v.Type())
	for key, item := range v.Seq2() {
		key, keyMasked := r.value(key)
		item, itemMasked := r.value(item)
		clean.SetMapIndex(key, item)
		changed = changed || keyMasked || itemMasked
	}
	return clean, changed
}

// copyOf is a shallow copy that can be set.
func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// exportedIndexes holds a []int for each struct type that has been seen.
var exportedIndexes sync.Map

func exportedFields(t reflect.Type) []int {
	if known, ok := exportedIndexes.Load(t); ok {
		return known.([]int)
	}
	var indexes []int
	for i := range t.NumField() {
		if t.Field(i).IsExported() {
			indexes = append(indexes, i)
		}
	}
	exportedIndexes.Store(t, indexes)
	return indexes
}
