//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestARunWarnsOnceOfWhereItsCostIsHeading(t *testing.T) {
	u := newUser(t, newAuditor(t).URL, `mkdir .glmflow; echo 'warn_cost = 0' > .glmflow/config.toml
		printf '%s\n' 'warn_cost = 0.2' "notify = 'echo \$GLMFLOW_EVENT \$GLMFLOW_MESSAGE >> ~/notices'" > ~/config.toml`)
	t.Cleanup(u.stopAll)
	u.write("s.ts", `await Promise.all(Array.from({length: 20}, (_, i) => agent().ask("Check " + i)));
		await human.ask("more?"); await agent().ask("Check the rest");`)
	const warning = "past warn_cost ($0.20)"
	id := u.glmflow(0, "run", "s.ts", "--detach", "--no-wait").RunID
	contains(t, strings.Join(u.until(id, over).Warnings, "\n"), warning)
	log := readFile(t, u.env, "logs", id+".log")
	if at := strings.Index(log, warning); at < 0 || at > strings.Index(log, " ask#1@10]") {
		t.Errorf("the warning is late:\n%s", log)
	}
	u.sh("glmflow answer " + id + " yes; glmflow resume " + id)
	u.sh("glmflow run s.ts --no-wait --max-cost 5 || true; glmflow trust; glmflow run s.ts --no-wait || true")
	if notices := readFile(t, u.env, "notices"); strings.Count("\n"+notices, "\ncost ") != 1 {
		t.Errorf("got %s", notices)
	}
	u.write(filepath.Join(".glmflow", "config.toml"), `warn_cost = "5"`)
	contains(t, u.sh("glmflow run s.ts 2>&1 || true"), "warn_cost must be US dollars")
}
