//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A reader has a project with changes and the examples. Its tests are a "go" that always passes.
const readerSetup = changedRepository + `
	touch a_test.go; git add a_test.go; git commit -qm test a_test.go; mkdir -p ~/my ~/src ~/bin .glmflow/workflows; cp -R . ~/my/project
	printf '#!/bin/sh\n' > ~/bin/go; chmod +x ~/bin/go
	printf '[acp.claude]\ncommand = "scripted-agent"\n' > ~/config.toml
	echo 'await world.run("touch", ["made"])' > .glmflow/workflows/fix.ts
	mkdir -p ~/src/shop/kit/workflows; echo 'return 1' > ~/src/shop/kit/workflows/review.ts
	echo '{"name": "shop", "plugins": [{"name": "kit", "source": "./kit"}]}' > ~/src/shop/marketplace.json
	printf 'examples\nreview.ts\n.glmflow\n' > .git/info/exclude`

// serve starts a server for the rest of the commands, and waits for its address.
const serve = `serve() { : > ~/said; "$@" > ~/said 2>&1 & trap "kill $!" EXIT; until grep -q http:// ~/said; do kill -0 $!; sleep 0.05; done; }` + "\n"

// TestCommandsInTheDocsWork runs the shell blocks as they stand. Those for developers would start
// tests, so it demands only that the tests which they name exist.
func TestCommandsInTheDocsWork(t *testing.T) {
	// The tests of these pages need more than a reader's project.
	ownTests := []string{"docs/install.md", "docs/embedding.md", "docs/ci.md", "docs/workers.md", "docs/schedules.md", "docs/tutorial.md"}
	server := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		if !r.Offers("submit_result") {
			return fenced("/* zcode-workflow\ndescription: Audit\n*/\nreturn await agent().ask('Audit');")
		}
		return reviewer(ctx, r)
	})
	forDevelopers := regexp.MustCompile(`(?m)^(\w+=\S+ )?(go|npm) `)
	for _, page := range docPages() {
		for i, block := range blocks(t, page, "sh") {
			if forDevelopers.MatchString(block) {
				demandNamedTests(t, page, block)
			} else if !slices.Contains(ownTests, page) {
				t.Run(fmt.Sprint(filepath.Base(page), i), func(t *testing.T) { followAsAReader(t, server.URL, block) })
			}
		}
	}
}

func followAsAReader(t *testing.T, url, block string) {
	u := newUser(t, url, readerSetup+"\ncp -R "+example("")+" examples; cp examples/review.ts .")
	// The model's provider is named, so that no key in the commands can choose another.
	u.environ = append(u.environ, "GLMFLOW_MODEL=custom/glm-5.3", "PATH="+filepath.Join(u.env, "bin")+":"+os.Getenv("PATH"))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	_ = free.Close()
	if strings.Contains(block, "GOAL") {
		block = strings.ReplaceAll(block, "GOAL", u.goal(0, "start", "x", "--check", "test -e made", "--workflow", "fix").GoalID)
	}
	u.follow(u.dir, "set -o pipefail\n"+serve+strings.NewReplacer(
		"RUN", u.glmflow(0, "run", "fix").RunID, "7333", port, "glmflow mcp --http", "serve glmflow mcp --http", "glmflow ui", "serve glmflow ui --port 0",
	).Replace(block))
}

func demandNamedTests(t *testing.T, page, block string) {
	for line := range strings.Lines(block) {
		folder := regexp.MustCompile(` \./([\w/]+)`).FindStringSubmatch(line)
		for _, name := range regexp.MustCompile(`-(?:run|bench) (\w+)`).FindAllStringSubmatch(line, -1) {
			files, _ := filepath.Glob("../../" + folder[1] + "/*_test.go")
			declared := regexp.MustCompile(`(?m)^func (Test|Benchmark)\w*` + strings.TrimPrefix(strings.TrimPrefix(name[1], "Test"), "Benchmark"))
			if !slices.ContainsFunc(files, func(file string) bool { return declared.MatchString(readFile(t, file)) }) {
				t.Errorf("%s: nothing answers to %s", page, line)
			}
		}
	}
}

// Commands in a sentence have placeholders, so they are held against the help instead of being run.
func TestCommandsInSentencesExist(t *testing.T) {
	u, helps := newUser(t, "", ""), map[string]string{}
	for _, page := range docPages() {
		for _, command := range regexp.MustCompile("`(glmflow(?: goal| schedule| service| plugin(?: marketplace)?)?(?: [a-z]+)?)( [^`]*)?`").FindAllStringSubmatch(readFile(t, "../..", page), -1) {
			if helps[command[1]] == "" {
				helps[command[1]] = u.follow(u.dir, command[1]+" --help")
			}
			for _, word := range append(regexp.MustCompile(` --[a-z-]+`).FindAllString(command[2], -1), "  "+command[1]) {
				if !regexp.MustCompile(word + `\s`).MatchString(helps[command[1]]) {
					t.Errorf("%s: the help for %s lacks %s", page, command[0], word)
				}
			}
		}
	}
	if len(helps) < 20 {
		t.Errorf("found only %d commands", len(helps))
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range docPages() {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(readFile(t, "../..", page), -1) {
			target := filepath.Join("../..", page)
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(target), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := `(?im)^#+ \W*` + strings.Join(strings.Split(strings.ReplaceAll(link[2], "-", ""), ""), `\W*`) + `\W*$`; link[2] != "" && !regexp.MustCompile(heading).MatchString(readFile(t, target)) {
				t.Errorf("%s: %s has no such heading", page, link[0])
			}
		}
	}
}

func TestTheCaseInTheDocsPasses(t *testing.T) {
	u := newUser(t, "", "")
	u.write("fix.test.json", blocks(t, "docs/testing.md", "json")[0])
	contains(t, u.sh("glmflow test fix.test.json"), "ok")
}
