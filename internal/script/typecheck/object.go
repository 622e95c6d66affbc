package typecheck

import (
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// An object is a JSON object that keeps the order of its members.
type object []member

// A member's value is JSON text.
type member struct{ key, value string }

func (o object) String() string {
	var b strings.Builder
	b.WriteByte('{')
	for i, m := range o {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(plainjson.Text(m.key))
		b.WriteByte(':')
		b.WriteString(m.value)
	}
	b.WriteByte('}')
	return b.String()
}

// with sets a member, in its old place if it has one.
func (o object) with(key, value string) object {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		o[i].value = value
		return o
	}
	return append(o, member{key, value})
}

func list(values []string) string { return "[" + strings.Join(values, ",") + "]" }

func ofType(name string) object { return object{{"type", `"` + name + `"`}} }
