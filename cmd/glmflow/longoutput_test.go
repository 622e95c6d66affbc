//go:build unix

package main

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/journal"
)

func TestALongOutputIsTheSameAsInPieces(t *testing.T) {
	u := newUser(t, "", "")
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	u.write("binary", string(noise)+"\xff\x00é😀\xed\xa0\x80<\u2028\xe2\x82\n")
	u.write("text", strings.Repeat("é😀\x00\"\\\n", 10_000))
	u.write("s.ts", `
		const same = [];
		for (const f of ["binary", "text"]) {
			const piece = (await world.run("cat", [f])).stdout;
			const long = await world.run("sh", ["-c", "cat $0 $0 $0 $0 $0 $0 | tee /dev/stderr; exit 3", f]);
			const whole = {exitCode: 3, stdout: piece.repeat(6), stderr: piece.repeat(6)};
			same.push(long.stdout === whole.stdout && JSON.stringify(long) === JSON.stringify(whole));
		}
		await human.ask("Go on?");
		return same;`)
	id := u.glmflow(3, "run", "s.ts", "--no-wait").RunID
	amended := u.glmflow(3, "amend", id, "s.ts", "--no-wait")
	u.sh("glmflow answer " + amended.RunID + " yes")
	resumed := u.glmflow(0, "resume", amended.RunID)
	if compact(resumed.Result) != "[true,true]" || amended.Reused != 4 {
		t.Errorf("got %s, and %d were reused", resumed.Result, amended.Reused)
	}
}

func TestALongOutputIsStoredApartAndShownWhole(t *testing.T) {
	u := newUser(t, "", "")
	const key = "sk-0123456789abcdef0123456789abcdef"
	u.environ = append(u.environ, "GLMFLOW_BASE_URL=http://127.0.0.1:1", "GLMFLOW_MODEL=m", "GLMFLOW_API_KEY="+key)
	zeros := strings.Repeat("\x00", 600_000)
	u.write("data", zeros+key)
	u.write("s.ts", `await world.run("cat", ["data"]);`)
	printed := u.sh("glmflow run s.ts --events 2> /dev/null | grep node-settled")
	var shown journal.Event
	if err := json.Unmarshal([]byte(printed), &shown); err != nil {
		t.Fatal(err)
	}

	j, err := journal.Open(u.env)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = j.Close() }()
	if err := j.Compact(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	var place struct {
		RunID string
		Seq   int64
	}
	_ = json.Unmarshal([]byte(printed), &place) // It was decoded above.
	outline, err := j.Outline(place.RunID, place.Seq)
	if err != nil || len(outline.Outcome.Value) > 100 {
		t.Errorf("the event itself holds the output, or %v", err)
	}
	stored, err := j.Event(place.RunID, place.Seq)
	if err != nil {
		t.Fatal(err)
	}
	for what, event := range map[string]journal.Event{"printed": shown, "stored": stored} {
		var result struct{ Stdout string }
		if err := json.Unmarshal(event.Outcome.Value, &result); err != nil || result.Stdout != zeros+"[redacted]" {
			t.Errorf("the %s event has %d bytes of output, and %v", what, len(result.Stdout), err)
		}
	}
}
