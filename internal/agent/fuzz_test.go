package agent

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzToolArguments(f *testing.F) {
	for _, seed := range []string{
		`{"path": "a", "offset": "2", "limit": 1e1}`, `{"command": "ls", "description": "d", "timeout_seconds": null}`, `{"pattern": "x", "glob": 1}`,
		`{"path": "a", "content": "\ud800", "append": true}`, `{"path": "a", "path": "b"}`, ``, `[]`, `{"path`,
	} {
		f.Add(seed)
	}
	tools := append(workbench{}.readers(), workbench{}.writeTool(), workbench{}.editTool(), workbench{}.shellTool())
	f.Fuzz(func(t *testing.T, text string) {
		for _, tool := range tools {
			var args invocation
			err := tool.parse(text, &args)
			if err != nil {
				if !strings.HasPrefix(err.Error(), tool.Name+" was not run") {
					t.Errorf("the model is not told that nothing happened: %v", err)
				}
				continue
			}
			// Nothing that was sent is dropped or changed, and nothing that is needed is missing.
			var sent map[string]any
			_ = json.Unmarshal([]byte(text), &sent)
			for name, value := range sent {
				at := slices.IndexFunc(tool.params, func(p param) bool { return p.name == name })
				got := args.values[name]
				// Any other value that is taken as a string is the JSON of that value.
				if _, isText := value.(string); !isText && got != nil {
					taken, _ := got.(string)
					_ = json.Unmarshal([]byte(taken), &got)
				}
				if at < 0 && name != "description" || at >= 0 && tool.params[at].kind == "string" && !reflect.DeepEqual(got, value) {
					t.Errorf("%s takes %s = %v as %v", tool.Name, name, value, args.values[name])
				}
			}
			for _, p := range tool.params {
				number, _ := args.values[p.name].(int)
				if p.required && args.values[p.name] == nil || number < 0 {
					t.Errorf("%s accepts %s = %v", tool.Name, p.name, args.values[p.name])
				}
			}
			plain, _ := json.Marshal(args.values)
			var again invocation
			if err := tool.parse(string(plain), &again); err != nil || !reflect.DeepEqual(again.values, args.values) {
				t.Errorf("%s reads %s as %v: %v", tool.Name, plain, again.values, err)
			}
		}
	})
}
