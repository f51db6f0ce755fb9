package run

import (
	"encoding/json"
	"reflect"
	"testing"
)

// eachChange changes one stored field under v at a time, calls check, and puts the field back.
func eachChange(t *testing.T, v reflect.Value, path string, check func(path string)) {
	old := reflect.New(v.Type()).Elem()
	old.Set(v)
	defer v.Set(old)
	switch v.Kind() {
	case reflect.Struct:
		for field := range v.Type().Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				eachChange(t, v.FieldByIndex(field.Index), path+"."+field.Name, check)
			}
		}
		return
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		eachChange(t, v.Elem(), path, check)
		return
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[json.RawMessage]() {
			v.SetBytes([]byte("1"))
		} else {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			eachChange(t, v.Index(0), path+"[0]", check)
			return
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case reflect.String:
		v.SetString("changed")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(7)
	default:
		t.Fatalf("%s is a %s, which this test cannot change", path, v.Kind())
	}
	check(path)
}

func TestEveryFieldOfAContractIsBoundAndShown(t *testing.T) {
	var old, c Contract
	eachChange(t, reflect.ValueOf(&c).Elem(), "Contract", func(path string) {
		if c.Digest() == old.Digest() {
			t.Errorf("%s is not in the digest", path)
		}
		if len(c.ChangesFrom(old)) == 0 {
			t.Errorf("a change of %s would be approved unseen", path)
		}
	})
}
