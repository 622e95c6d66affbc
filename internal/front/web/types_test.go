package web

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
)

var update = flag.Bool("update", false, "write page/types.ts")

// A translator writes, in TypeScript, the types of the JSON that Go's types are marshalled to.
type translator struct {
	t            *testing.T
	types        map[string]reflect.Type
	declarations map[string]string
}

// otherNames are for the types whose own name is taken, in Go or in a browser.
var otherNames = map[string]string{
	"facade.Usage": "StoredUsage", "facade.Wait": "Delay", "facade.Image": "Picture", "undo.File": "FileOutcome",
	"undo.Report": "UndoReport", "view.Node": "NodeState", "web.node": "Conversation", "web.element": "Markup",
}

func (tr *translator) typeOf(typ reflect.Type) string {
	switch typ {
	case reflect.TypeFor[json.RawMessage]():
		return "unknown"
	case reflect.TypeFor[time.Time]():
		return "string"
	case reflect.TypeFor[[]byte]():
		return "string | null"
	case reflect.TypeFor[view.Wait]():
		return tr.typeOf(reflect.TypeFor[view.Question]()) + " | " + tr.typeOf(reflect.TypeFor[facade.Wait]())
	}
	if reflect.PointerTo(typ).Implements(reflect.TypeFor[json.Marshaler]()) {
		tr.t.Fatalf("%s marshals itself, so typeOf needs a case for it", typ)
	}
	// The elements of a list or a map are taken not to be null.
	element := func() string { return strings.TrimSuffix(tr.typeOf(typ.Elem()), " | null") }
	switch typ.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64, reflect.Float64:
		return "number"
	case reflect.Pointer:
		return element() + " | null"
	case reflect.Slice:
		if strings.Contains(element(), "|") {
			return "(" + element() + ")[] | null"
		}
		return element() + "[] | null"
	case reflect.Map:
		return "Record<string, " + element() + "> | null"
	case reflect.Struct:
		return tr.declare(typ)
	}
	tr.t.Fatalf("typeOf has no case for %s", typ)
	return ""
}

func (tr *translator) declare(typ reflect.Type) string {
	if typ.Name() == "" {
		return "{ " + strings.Join(tr.members(typ), " ") + " }"
	}
	name := cmp.Or(otherNames[path.Base(typ.PkgPath())+"."+typ.Name()], strings.ToUpper(typ.Name()[:1])+typ.Name()[1:])
	if other := tr.types[name]; other == nil {
		tr.types[name] = typ
		tr.declarations[name] = block(name, tr.members(typ))
	} else if other != typ {
		tr.t.Fatalf("%s and %s have one name; add one of them to otherNames", typ, other)
	}
	return name
}

func (tr *translator) members(typ reflect.Type) (members []string) {
	for field := range typ.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-" || !field.IsExported() && !field.Anonymous:
		case name == "" && field.Anonymous:
			members = append(members, tr.members(field.Type)...)
		case strings.Contains(options, "omit"):
			members = append(members, cmp.Or(name, field.Name)+"?: "+strings.TrimSuffix(tr.typeOf(field.Type), " | null")+";")
		default:
			members = append(members, cmp.Or(name, field.Name)+": "+tr.typeOf(field.Type)+";")
		}
	}
	return members
}

func block(name string, members []string) string {
	return "\nexport interface " + name + " {" + strings.Join(slices.Insert(members, 0, ""), "\n  ") + "\n}\n"
}

func TestThePagesTypesAreThoseOfTheServer(t *testing.T) {
	tr := &translator{t, map[string]reflect.Type{}, map[string]string{}}
	var gets, posts []string
	for _, route := range (&api{}).routes() {
		if route.body == nil {
			gets = append(gets, fmt.Sprintf("%q: %s;", route.path, tr.typeOf(route.reply)))
		} else {
			posts = append(posts, fmt.Sprintf("%q: { body: %s; reply: %s };", route.path, tr.typeOf(route.body), tr.typeOf(route.reply)))
		}
	}
	tr.typeOf(reflect.TypeFor[stored]())
	tr.typeOf(reflect.TypeFor[problem]())
	want := "// Generated from the server's routes. Do not edit it; run: go test ./internal/front/web -update\n" +
		block("Gets", gets) + block("Posts", posts)
	for _, name := range slices.Sorted(maps.Keys(tr.declarations)) {
		want += tr.declarations[name]
	}
	if *update {
		if err := os.WriteFile("page/types.ts", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("page/types.ts"); err != nil || string(got) != want {
		t.Errorf("page/types.ts is out of date (%v); run: go test ./internal/front/web -update", err)
	}
}
