package testcase

import (
	"encoding/json"
	"testing"
)

func FuzzCase(f *testing.F) {
	f.Add(`{"script":"a.ts","args":{},"calls":[{"call":"run","args":["sh"],"gives":{"exitCode":1}},{"call":"ask","role":"r","fails":{"code":"Skipped","message":"m"}}],"result":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err != nil {
			return
		}
		written, err := json.Marshal(c)
		if err == nil {
			_, err = parse(string(written))
		}
		if err != nil {
			t.Errorf("%q is written as %s, which is refused: %v", text, written, err)
		}
	})
}
