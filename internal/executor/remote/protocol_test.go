package remote

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func TestOnlyPlainAddressesAreStores(t *testing.T) {
	for _, store := range []string{t.TempDir(), "file:///srv/store.git", "https://example.com/a/b.git", "ssh://git@example.com:22/a", "git@example.com:a/b.git", "box:store"} {
		if err := checkStore(store); err != nil {
			t.Errorf("%s: %v", store, err)
		}
	}
	for _, store := range []string{
		"", "relative", "--upload-pack=true", "-o:x", "box:-x", "ssh://-oProxyCommand=true/a", "ssh://-o@example.com/a", "ext::true", "fd::0", "other://example.com/a", "/a\nb",
		"https://hunter2@example.com/a", "https://me:hunter2@example.com/a", "ssh://me:hunter2@example.com/a", "https://example.com/a?token=hunter2", "me:hunter2@example.com:a",
	} {
		if err := checkStore(store); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", store, err)
		}
	}
}

func TestMalformedTicketsAreRefused(t *testing.T) {
	commit := strings.Repeat("a", 40)
	read := func(spoil func(*ticket)) error {
		sent := ticket{Version: version, Store: "box:store", Run: "dwfrun-1", ID: "abc", History: commit, Job: commit}
		spoil(&sent)
		data, _ := json.Marshal(sent)
		_, err := readTicket(data)
		return err
	}
	if err := read(func(*ticket) {}); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*ticket){
		"version": func(t *ticket) { t.Version++ },
		"store":   func(t *ticket) { t.Store = "--upload-pack=true" },
		"run":     func(t *ticket) { t.Run = "../heads" },
		"id":      func(t *ticket) { t.ID = "*" },
		"history": func(t *ticket) { t.History = "main" },
		"job":     func(t *ticket) { t.Job = "--all" },
	} {
		if read(spoil) == nil {
			t.Errorf("a bad %s is accepted", name)
		}
	}
}

func TestMalformedStepsAreRefused(t *testing.T) {
	read := func(text string) error {
		var s step
		if err := decode([]byte(text), &s); err != nil {
			return err
		}
		return s.check()
	}
	if err := read(`{"Progress": {"Usage": {"inputTokens": 1}, "Footprint": {"read": ["a/b"]}}}`); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		`{"Progress": {"Usage": {"inputTokens": -1}}}`, `{"Progress": {"Usage": {"costUsd": -1}}}`, `{"Progress": {"Intent": "[]"}}`,
		`{"Progress": {"Footprint": {"read": ["../a"]}}}`, `{"Strays": ["/a"]}`, `{"Progress": {"Wait": {"reason": "question"}}}`,
		`{"Ending": {"Stop": {"Reason": "superseded"}}}`, `{"Unknown": 1}`,
	} {
		if read(text) == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestAnAskArrivesAsItWasSent(t *testing.T) {
	for _, ask := range []facade.Ask{{}, {Tools: []string{}, Schema: json.RawMessage(`{"const":"<&>"}`)}} {
		var got job
		data, _ := encode(job{Ask: &ask})
		if err := decode(data, &got); err != nil || !reflect.DeepEqual(*got.Ask, ask) {
			t.Errorf("%+v arrives as %+v: %v", ask, got.Ask, err)
		}
	}
}
