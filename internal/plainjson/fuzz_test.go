package plainjson

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add([]byte(`{"b":[1,{"c":null}],"a":"<\u00e9>"}`))
	f.Add([]byte(`"a\n\ud83d"`))
	f.Fuzz(func(t *testing.T, data []byte) {
		object, isObject := ParseObject(data)
		var want, got any
		if json.Unmarshal(data, &want) != nil {
			return
		}
		if text, ok := Unquote(data); ok {
			got = text
		} else if !isObject {
			return
		} else if err := json.Unmarshal([]byte(Text(object)), &got); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %#v, not %#v", data, got, want)
		}
	})
}
