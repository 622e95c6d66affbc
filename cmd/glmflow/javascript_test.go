//go:build unix

package main

import "testing"

func TestBothGrepsKnowEveryAlphabet(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, `printf 'größe\n名字\n名字!\n' > words.txt`)
	u.write("s.ts", `const lines = (await files.grep("^\\w+\\b$")).map((match) => match.text);
return [lines, (await agent().ask("grep \\b\\p{Script=Han}+! *.txt | repeat")).includes("名字!")];`)
	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != `[["größe","名字"],true]` {
		t.Errorf("got %s", got)
	}
}

func TestTheCheckWarnsOfTheClockAndTheScriptStillRuns(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", "if (args.late) log(`${Date.now()}`);\nreturn 1;")
	contains(t, u.sh("glmflow check s.ts"), "s.ts:1:23", "Date.now() throws", "take the time from args")
	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != "1" {
		t.Errorf("got %s", got)
	}
}
