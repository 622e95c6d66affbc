//go:build unix

package main

import (
	"context"
	"flag"
	"path/filepath"
	"testing"
)

var firstEdition = flag.String("first-edition", "", "a binary with edition 0 of the built-ins, to write testdata/released/builtins.tar.gz")

// builtInsScript asks other things under each edition, before and after the ask in which it is killed.
const builtInsScript = `const order = () => ["a", "b", "c"].sort(() => -0).join("");
const date = () => new Date("Tue Mar 5 10:20:30 2024 +0100").toISOString();
await agent().ask("before " + order() + " " + date());
await agent().ask("held");
await agent().ask("after " + order() + " " + date());
return (await files.glob("wants-a-hole")).length > 0 ? await hole<string>("last") : order();`

const firstOrderAndDate = "cba 2024-03-05T10:20:30.000Z"

func builtInsUser(t *testing.T, m *literal) (u *user, archive string) {
	u, archive = stateUser(t, m)
	return u, filepath.Join(filepath.Dir(archive), "builtins.tar.gz")
}

func TestWriteARunOfTheFirstEdition(t *testing.T) {
	if *firstEdition == "" {
		t.Skip("name the binary with -first-edition")
	}
	m := newLiteral(t)
	u, archive := builtInsUser(t, m)
	u.environ = append(u.environ, "PATH=/usr/bin:/bin")
	u.write("s.ts", builtInsScript)
	reached := make(chan struct{})
	m.set(func() {
		m.hold = func(ctx context.Context, prompt string, _ int) {
			if prompt == "held" {
				close(reached)
				<-ctx.Done()
			}
		}
	})
	run := u.command(*firstEdition, "run", "s.ts")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	<-reached
	_, _ = run.Process.Kill(), run.Wait()
	m.wasAsked(t, "before "+firstOrderAndDate, "held")
	u.sh("tar --numeric-owner -czf " + archive + " -C " + stateRoot + " state workspace")
}

func TestAStoredRunKeepsItsBuiltIns(t *testing.T) {
	m := newLiteral(t)
	u, archive := builtInsUser(t, m)
	u.sh("tar --no-same-owner -xzf " + archive + " -C " + stateRoot)
	if got := compact(u.glmflow(0, "resume").Result); got != `"cba"` {
		t.Errorf("the resumed run gave %s", got)
	}
	m.wasAsked(t, "held", "after "+firstOrderAndDate)

	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != `"abc"` {
		t.Errorf("a new run gave %s", got)
	}
	m.wasAsked(t, "before abc 2024-03-05T09:20:30.000Z", "held", "after abc 2024-03-05T09:20:30.000Z")
}
