package catalog_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

const openAIFile = `{"openai-responses": {
	"chat:New": {"id": "New", "provider": "openai", "type": "chat", "reasoning": true, "input": ["text", "image"], "contextWindow": 9000, "maxTokens": 900,
		"thinkingLevelMap": {"off": null, "minimal": null, "max": "max"},
		"cost": {"input": 2, "output": 8, "cacheRead": 0, "cacheWrite": 0, "tiers": [{"inputTokensAbove": 5000, "input": 4, "output": 9, "cacheRead": 1, "cacheWrite": 5}]}},
	"chat:router": {"id": "router", "provider": "openai", "cost": {"input": 0, "output": 0}},
	"image:New": {"id": "New", "provider": "openai", "type": "image"}}}`

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheBuiltInFileIsAsTheGeneratorWritesIt(t *testing.T) {
	file, err := os.ReadFile("models.json")
	if c := catalog.BuiltIn(); err != nil || !bytes.Equal(file, c.Encode()) || !strings.Contains(c.Credit, catalog.Package) {
		t.Errorf("run go generate; %v", err)
	}
}

func TestFind(t *testing.T) {
	c := catalog.BuiltIn()
	for id, want := range map[string]string{
		"Claude-Sonnet-4-5-20250929": "claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5",
		"anthropic/claude-sonnet-4.5": "claude-sonnet-4-5", "claude-sonnet-4-5@20250929": "claude-sonnet-4-5", "claude-sonnet-4": "", "claude-sonnet-4-5:thinking": "",
	} {
		if got, found := c.Find("", id); found != (want != "") || !reflect.DeepEqual(got, c.Vendors[config.Anthropic][want]) {
			t.Errorf("%s: %+v", id, got)
		}
	}
}

func TestImport(t *testing.T) {
	folder := t.TempDir()
	files := map[string]string{
		"package.json": `{"version": "9.1.0"}`, "dist/providers/data/.manifest.json": `{"generatedAt": "2030-01-02T03:04:05.678Z"}`,
		"dist/providers/data/openai.json": openAIFile, "dist/providers/data/unused.json": "not JSON",
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for name, text := range files {
		write(t, filepath.Join(folder, name), text)
		_ = members.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(text))})
		_, _ = members.Write([]byte(text))
	}
	_, _ = members.Close(), zipped.Close()
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()

	want := map[string]map[string]catalog.Model{"openai": {"router": {}, "new": {
		Window: 9000, MaxOutput: 900, Images: true, Reasons: true, Efforts: []string{"low", "medium", "high", "max"},
		Price: &config.Price{Input: 2, CachedInput: 2, CacheWrite: 2, Output: 8},
		Tiers: []catalog.Tier{{Above: 5000, Price: config.Price{Input: 4, CachedInput: 1, CacheWrite: 5, Output: 9}}},
	}}}
	own := catalog.Catalog{Source: "mine", Vendors: want}
	for source, edition := range map[string]string{
		write(t, filepath.Join(folder, "a.tgz"), archive.String()): "9.1.0", server.URL + "/a.tgz": "9.1.0", folder: "9.1.0",
		write(t, filepath.Join(folder, "saved.json"), "\uFEFF\r\n"+strings.ReplaceAll(openAIFile, "\n", "\r\n")): catalog.Package,
		write(t, filepath.Join(folder, "own.json"), string(own.Encode())):                                        "mine",
	} {
		c, err := catalog.Import(t.Context(), source, nil)
		if err != nil || !reflect.DeepEqual(c.Vendors, want) || !strings.HasSuffix(c.Source, edition) || (c.Date.Year() == 2030) != (edition == "9.1.0") {
			t.Errorf("%s: %+v, %v", source, c, err)
		}
	}
	for text, want := range map[string]string{
		"<html>": "not valid JSON", "[1]": "not a list of models", "{}": "lists no model", archive.String()[:archive.Len()/2]: "unexpected EOF",
		strings.Replace(openAIFile, `"input": 2`, `"input": -2`, 1): `"openai/new" has a price that is out of range`,
	} {
		if _, err := catalog.Import(t.Context(), write(t, filepath.Join(folder, "bad"), text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
	if _, err := catalog.Import(t.Context(), server.URL+"/missing?token=secret", nil); err == nil || err.Error() != "the server answered 404 Not Found" {
		t.Error(err)
	}
}

func TestTheNewerCopyCounts(t *testing.T) {
	state, builtIn := t.TempDir(), catalog.BuiltIn()
	for age, want := range map[time.Duration]int{time.Hour: builtIn.Vendors["zai"]["glm-5"].Window, 0: 7} {
		own := catalog.Catalog{Date: builtIn.Date.Add(-age), Vendors: map[string]map[string]catalog.Model{"zai": {"GLM-5": {Window: 7}, "mine": {}}}}
		write(t, catalog.File(state), string(own.Encode()))
		if c, err := catalog.Load(state); err != nil || c.Vendors["zai"]["glm-5"].Window != want || c.Count() != builtIn.Count()+1 {
			t.Errorf("with a copy that is %s older: %+v, %v", age, c.Vendors["zai"], err)
		}
	}
	write(t, catalog.File(state), "{")
	if c, err := catalog.Load(state); err == nil || c.Count() != builtIn.Count() {
		t.Errorf("with a broken copy: %v", err)
	}
}
