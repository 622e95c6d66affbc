package plainjson

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An Object is a JSON object that keeps the order of its members, which a Go map would lose.
type Object []Member

// A Member is one name of an Object, with its value.
type Member struct {
	Name  string
	Value json.RawMessage
}

// ParseObject reports false for data that is not a JSON object.
func ParseObject(data []byte) (Object, bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, false
	}
	object := Object{}
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return nil, false
		}
		object = append(object, Member{name, value})
	}
	_, err := decoder.Token()
	return object, err == nil
}

// Get returns the value of a member, or nil if there is none.
func (o Object) Get(name string) json.RawMessage {
	if at := o.index(name); at >= 0 {
		return o[at].Value
	}
	return nil
}

// Set gives a member a value that always has a JSON form. A new member goes last.
func (o *Object) Set(name string, value any) {
	data := json.RawMessage(Text(value))
	if at := o.index(name); at >= 0 {
		(*o)[at].Value = data
	} else {
		*o = append(*o, Member{name, data})
	}
}

// Delete removes the members that have these names.
func (o *Object) Delete(names ...string) {
	*o = slices.DeleteFunc(*o, func(member Member) bool { return slices.Contains(names, member.Name) })
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(member Member) bool { return member.Name == name })
}

// MarshalJSON writes the members in their order.
func (o Object) MarshalJSON() ([]byte, error) {
	data := []byte{'{'}
	for i, member := range o {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, Text(member.Name)...)
		data = append(data, ':')
		data = append(data, member.Value...)
	}
	return append(data, '}'), nil
}
