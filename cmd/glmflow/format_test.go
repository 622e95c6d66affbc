//go:build unix

package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

var writeJournal = flag.Bool("write-journal", false, "add a journal of this build's format to testdata/journals; never replace one that was released")

// storedWorkspace is where the runs of the stored journals worked.
const storedWorkspace = "/tmp/glmflow-stored/workspace"

const storedSetup = `echo fine > a.txt; git add .; git commit -qm start
cat > long.ts <<'END'
artifact.table("seen", { columns: [{ field: "text" }] });
phase("Work");
const role = agent("writer");
const first = await role.ask<{ wrote: string }>("write one");
report({ text: await files.read("one") }, "seen");
const { stdout } = await world.run("sh", ["-c", "echo once >> log; echo out"]);
await artifact.markdown("notes", "# Notes");
const [second, answer] = await Promise.all([role.ask<{ wrote: string }>("write two"), human.ask("Go on?")]);
return [first.wrote, stdout, second.wrote, answer];
END
echo 'const said = await agent().ask("say"); await files.read("later"); return said;' > short.ts`

// storedModel writes the file that the prompt names, and then says so. While spent is set, it refuses to end "write two".
func storedModel(spent *atomic.Bool) func(context.Context, modeltest.Request) modeltest.Reply {
	return func(_ context.Context, r modeltest.Request) modeltest.Reply {
		name, writes := strings.CutPrefix(firstLine(r.Prompt()), "write ")
		switch {
		case !writes:
			return modeltest.Reply{Text: "said"}
		case r.Last().Role == "user":
			return modeltest.Call("write_file", object{"path": name, "content": name})
		case name == "two" && spent.Load():
			return modeltest.Error(401, "1000", "the key is revoked")
		}
		return modeltest.Submit(object{"wrote": name})
	}
}

// TestWriteAJournal makes a run that stopped inside an ask, one that errored, and a goal at its limit.
func TestWriteAJournal(t *testing.T) {
	if !*writeJournal {
		t.Skip("it is for the first release of a format, with -write-journal")
	}
	var spent atomic.Bool
	spent.Store(true)
	u := newUser(t, modeltest.Start(t, storedModel(&spent)).URL, "")
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Dir(storedWorkspace)) })
	u.sh("mkdir -p " + storedWorkspace)
	u.dir, u.environ = storedWorkspace, append(u.environ, "PATH=/usr/bin:/bin")
	u.sh("git init -qb main\n" + storedSetup)
	u.glmflow(1, "run", "short.ts")
	u.glmflow(3, "run", "long.ts")
	u.glmflow(3, "goal", "start", "have a file", "--check", "test -f proof", "--max-rounds", "1")
	db := openRaw(t, u.env)
	path, _ := filepath.Abs(fmt.Sprintf("testdata/journals/format-%d.db", journal.Format))
	u.sh("mkdir -p " + filepath.Dir(path))
	if _, err := db.Exec("VACUUM INTO ?", path); err != nil {
		t.Fatal(err)
	}
}

func openRaw(t *testing.T, home string) *sql.DB {
	db, err := sql.Open("sqlite3", filepath.Join(home, "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// moveWorkspace makes a stored journal speak of the user's workspace, and changes nothing else.
func (u *user) moveWorkspace() {
	db, workspace := openRaw(u.t, u.env), strings.TrimSpace(u.follow(u.dir, "pwd -P"))
	exec := func(query string, args ...any) {
		if _, err := db.Exec(query, args...); err != nil {
			u.t.Fatal(err)
		}
	}
	exec("PRAGMA journal_mode = WAL")
	exec("UPDATE runs SET workspace = ?2, summary = replace(summary, ?1, ?2)", storedWorkspace, workspace)
	exec("UPDATE goals SET workspace = ?", workspace)
	for _, table := range []string{"events", "goal_entries"} {
		var data string
		for db.QueryRow("SELECT data FROM "+table+" WHERE instr(data, ?)", storedWorkspace).Scan(&data) == nil {
			moved := strings.ReplaceAll(data, storedWorkspace, workspace)
			exec("UPDATE "+table+" SET data = ?, checksum = ? WHERE data = ?", moved, crc32.ChecksumIEEE([]byte(moved)), data)
		}
	}
}

func TestJournalsOfEveryFormatGoOn(t *testing.T) {
	for format := 1; format <= journal.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			server := modeltest.Start(t, storedModel(new(atomic.Bool)))
			path, _ := filepath.Abs(fmt.Sprintf("testdata/journals/format-%d.db", format))
			u := newUser(t, server.URL, storedSetup+"\nprintf one > one; printf two > two; echo once > log; cp "+path+" ~/journal.db")
			u.moveWorkspace()
			var runs []view.Summary
			if u.start("runs").wait(0, &runs); len(runs) != 3 {
				t.Fatalf("%+v", runs)
			}
			long, short := runs[1], runs[2]
			contains(t, readFile(t, long.Artifacts[0].Path)+readFile(t, long.Artifacts[1].Path), `"text": "one"`, "# Notes")
			contains(t, u.follow(u.dir, "glmflow show "+long.RunID+" --html"), "write two")

			u.glmflow(0, "answer", long.RunID, "yes")
			got := u.glmflow(0, "resume", long.RunID)
			// Only the last turn of the second ask is left, and it comes with the whole conversation.
			if requests := server.Requests(); compact(got.Result) != `["one","out\n","two","yes"]` || len(requests) != 1 || len(requests[0].Messages) != 9 || readFile(t, u.dir, "log") != "once\n" {
				t.Errorf("got %s after %d requests", got.Result, len(requests))
			}
			u.sh("touch later proof")
			if got := u.glmflow(0, "resume", short.RunID); string(got.Result) != `"said"` || got.Reused != 1 || len(server.Requests()) != 1 {
				t.Errorf("the retry: %+v", got)
			}
			var goal view.Goal
			if u.start("goal", "resume", "--max-rounds", "2").wait(0, &goal); goal.Status != "complete" || goal.History[1].Work.Said != "said" {
				t.Errorf("the goal: %+v", goal)
			}
		})
	}
}
