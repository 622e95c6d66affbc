package web

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io/fs"
	"path"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

//go:embed page/*.ts page/*.tsx page/*.css preact/*.mjs preact/LICENSE
var sources embed.FS

// A page is the sources, bundled.
type page struct {
	// script is all of its JavaScript.
	script string
	// style is all of its CSS.
	style string
}

// packages says where the files are that the page imports by name.
var packages = map[string]string{"preact": "preact/preact.mjs", "preact/hooks": "preact/hooks.mjs"}

// buildPage takes a few milliseconds with the esbuild that is linked in anyway, so the repository
// holds no bundle.
func buildPage() (*page, error) {
	embedded := esbuild.Plugin{Name: "embedded", Setup: func(build esbuild.PluginBuild) {
		everything := esbuild.OnResolveOptions{Filter: "."}
		build.OnResolve(everything, func(args esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
			file := cmp.Or(packages[args.Path], path.Join("page", args.Path))
			return esbuild.OnResolveResult{Path: file, Namespace: "embedded"}, nil
		})
		build.OnLoad(esbuild.OnLoadOptions{Filter: "."}, func(args esbuild.OnLoadArgs) (esbuild.OnLoadResult, error) {
			text, err := fs.ReadFile(sources, args.Path)
			return esbuild.OnLoadResult{Contents: new(string(text)), Loader: esbuild.LoaderTSX}, err
		})
	}}
	// Every copy of the page holds Preact, so every copy holds its licence.
	licence, err := fs.ReadFile(sources, "preact/LICENSE")
	if err != nil {
		return nil, err
	}
	// esbuild writes "</script" in a way that is safe inside a document.
	bundle := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{"main.tsx"},
		Bundle:      true,
		Format:      esbuild.FormatIIFE,
		Target:      esbuild.ES2022,
		JSXFactory:  "h",
		JSXFragment: "Fragment",
		Banner:      map[string]string{"js": "/* This page uses Preact.\n\n" + string(licence) + "*/"},
		Plugins:     []esbuild.Plugin{embedded},
	})
	if len(bundle.Errors) > 0 {
		messages := esbuild.FormatMessages(bundle.Errors, esbuild.FormatMessagesOptions{})
		return nil, fmt.Errorf("build the page: %s", messages)
	}
	style, err := fs.ReadFile(sources, "page/style.css")
	return &page{string(bundle.OutputFiles[0].Contents), string(style)}, err
}

// policy lets only the page's own script run, and reach only connect. The frame of an HTML
// artifact inherits it, which is why any style may apply.
func (p *page) policy(connect string) string {
	hash := sha256.Sum256([]byte(p.script))
	return fmt.Sprintf("default-src 'none'; script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data:; "+
		"connect-src %s; base-uri 'none'; form-action 'none'",
		base64.StdEncoding.EncodeToString(hash[:]), connect)
}

// icon is what a browser shows on the page's tab.
const icon = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E" +
	"%3Cpath d='M2 4h7M5 8h9M3 12h7' stroke='%234f6bed' stroke-width='3' stroke-linecap='round'/%3E%3C/svg%3E"

// document returns the page. stored, if set, is JSON with no "<" in it, which the page shows
// instead of asking a server.
func (p *page) document(title string, stored []byte) string {
	head, data := "", ""
	if stored != nil {
		head = `<meta http-equiv="Content-Security-Policy" content="` + p.policy("'none'") + `">`
		data = `<script type="application/json" id="stored">` + string(stored) + `</script>`
	}
	return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">` + head + `
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="referrer" content="no-referrer">
<title>` + html.EscapeString(title) + `</title>
<link rel="icon" href="` + icon + `">
<style>` + p.style + `</style></head>
<body><div id="app"><noscript>This page needs JavaScript.</noscript></div>` +
		data + `<script>` + p.script + `</script></body></html>
`
}
