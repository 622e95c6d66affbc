//go:build unix

package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// The branch left main 150 commits ago, and has 120 of its own. Its diff of big.txt is 1 MB.
const pullRequest = `commits() { for i in $(seq $2); do printf 'commit refs/heads/%s\ncommitter a <a@example.com> %d +0000\ndata %d\n%s\n' $1 $((1800000000 + i)) ${#1} $1; [ $i != 1 ] || echo "from refs/heads/$1^0"; done | git fast-import --quiet; }
	echo fine > a.txt; git add .; git commit -qm start; git checkout -qb feature
	printf 'fine\nreal bug\n' > a.txt; seq -f 'row %020.0f' 40000 > big.txt
	mkdir .glmflow; echo 'this is not TOML' > .glmflow/config.toml; git add .; git commit -qm change; commits feature 120
	git checkout -q main; echo 'real bug' > later.txt; git add .; git commit -qm later; commits main 150
	git clone -q --depth 1 --branch feature "file://$PWD" ~/checkout`

func TestReviewAPullRequestAsTheDocsSay(t *testing.T) {
	server := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		if len(r.Prompt()) > 70_000 {
			return modeltest.Error(400, "1261", "the prompt is too long")
		} else if !strings.Contains(firstLine(r.Prompt()), "a.txt") {
			return modeltest.Submit(object{"findings": []any{}})
		}
		return reviewer(ctx, r)
	})
	u := newUser(t, server.URL, pullRequest)
	out := filepath.Join(u.env, "out")
	u.environ = append(u.environ, "BASE=main", "OUT="+out)
	if out := u.follow(filepath.Join(u.env, "checkout"), blocks(t, "docs/ci.md", "sh")[0]); !json.Valid([]byte(out)) {
		t.Errorf("its standard output is not JSON: %s", out)
	}
	contains(t, readFile(t, out, "review.md"), "Files changed: 3. Confirmed findings: 1.", "## a.txt:2 (high)")

	rows := map[string]int{}
	for _, r := range server.Requests() {
		for _, row := range regexp.MustCompile(`(?m)^\+row \d{20}$`).FindAllString(r.Prompt(), -1) {
			rows[row]++
		}
		// Each row holds its own line number.
		if at := regexp.MustCompile(`\(goes on at line (\d+)\)\n\+row 0*(\d+)`).FindStringSubmatch(r.Prompt()); at != nil && at[1] != at[2] {
			t.Errorf("a part starts with %q", at[0])
		}
		if strings.Contains(r.Prompt(), "later.txt") {
			t.Error("the base's own change was reviewed")
		}
	}
	if len(rows) != 40_000 {
		t.Errorf("%d rows of the large diff were reviewed", len(rows))
	}
}
