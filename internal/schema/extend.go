package schema

import "encoding/json"

// Extend gives a strict schema with more required properties. first and last are objects of
// properties, which go before and after those of the object schema that path leads to.
func Extend(strict json.RawMessage, first, last string, path ...string) (json.RawMessage, error) {
	root, err := parse(strict)
	if err != nil {
		return nil, err
	}
	target := root
	for _, key := range path {
		target = target.get(key)
	}
	properties, required := object(), array()
	for _, part := range [][]byte{[]byte(first), target.get("properties").json(), []byte(last)} {
		members, err := parse(part)
		if err != nil {
			return nil, err
		}
		for _, name := range members.names() {
			properties.set(name, members.get(name))
		}
	}
	for _, name := range properties.names() {
		required.items = append(required.items, str(name))
	}
	target.set("properties", properties).set("required", required)
	return root.json(), nil
}
