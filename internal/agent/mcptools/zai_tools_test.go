package mcptools

import (
	"encoding/json"
	"testing"
)

func TestZAIToolsTakeOnlyTheNamesInTheirSchema(t *testing.T) {
	call, err := readerTool().translate(json.RawMessage(`{"url": "first", "URL": "second"}`))
	if err != nil || call.arguments["url"] != "first" {
		t.Errorf("got %v and %v", call, err)
	}
	call, err = searchTool("us").translate(json.RawMessage(`{"query": "q", "DOMAIN": "d"}`))
	if err != nil || call.arguments["search_domain_filter"] != "" {
		t.Errorf("got %v and %v", call, err)
	}
	for _, arguments := range []string{`{"URL": "u"}`, `{"url": ""}`, `{"url": 1}`} {
		if _, err := readerTool().translate(json.RawMessage(arguments)); err == nil {
			t.Errorf("%s is taken", arguments)
		}
	}
}
