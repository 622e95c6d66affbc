package catalog

import (
	"bytes"
	"testing"
	"time"
)

func FuzzCatalog(f *testing.F) {
	f.Add([]byte(`{"openai-responses":{"a":{"id":"gpt-x","provider":"openai","reasoning":true,"input":["text","image"],"cost":{"input":1,"output":2},"contextWindow":1000,"maxTokens":10}}}`), "openai/gpt-x-20260101")
	f.Fuzz(func(t *testing.T, data []byte, id string) {
		if c, err := decode(data); err == nil {
			c.Find("openai", id)
		}
		c := &Catalog{Source: Package, Date: time.Now(), Vendors: map[string]map[string]Model{}}
		if c.readStream(bytes.NewReader(data)) != nil || c.check() != nil {
			return
		}
		c.Find("openai", id)
		if _, err := decode(c.Encode()); err != nil {
			t.Errorf("what was imported from %s cannot be read again: %v", data, err)
		}
	})
}
