package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzPackageSettings(f *testing.F) {
	f.Add("registry=https://example.com\n[a]\nb = \"\"\"\nc\"\"\"\n")
	f.Add("npmScopes:\n  a:\n    npmRegistryServer: https://example.com\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		const token = "s3cr3t-0f-7he-u5er"
		if strings.Contains(text, token) {
			return
		}
		for name, login := range map[string]string{".npmrc": "//example.com/:_authToken=", ".yarnrc.yml": "npmAuthToken: "} {
			file := filepath.Join(dir, name)
			if err := os.WriteFile(file, []byte(login+token+"\n"+text), 0o600); err != nil {
				t.Fatal(err)
			}
			if public := publicSettings(file); strings.Contains(public, token) {
				t.Errorf("the copy of %s has the token: %q", name, public)
			}
		}
	})
}
