package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Journal {
	t.Helper()
	j, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func create(t *testing.T, j *Journal, workspace string, events ...Event) *Writer {
	t.Helper()
	w, err := j.Create()
	check(t, err)
	t.Cleanup(func() { _ = w.Close() })
	batch := &Batch{}
	batch.Events = append([]Event{
		{Kind: RunCreated, Header: &Header{Workspace: workspace, Program: batch.AddBlob([]byte(`{"name":"a.ts"}`))}},
		{Kind: RunLaunched, Launch: &Launch{}},
	}, events...)
	check(t, w.Commit(batch))
	return w
}

func readAll(j *Journal, id string) (events []Event, err error) {
	for event, err := range j.Events(id, 0) {
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func TestTheSummaryFollowsTheEvents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	j := open(t, dir)
	ok, failed := &facade.Outcome{}, &facade.Outcome{Failure: &facade.Failure{}}
	w := create(t, j, "/w",
		Event{Kind: NodeSettled, Outcome: failed},
		Event{Kind: NodeSettled, Outcome: ok, Artifact: &Artifact{ID: "a", Version: 1}},
		Event{Kind: RunLaunched, Launch: &Launch{Model: "m"}},
		Event{Kind: NodeProgressed, Usage: facade.Usage{InputTokens: 3}},
		Event{Kind: NodeSettled, Outcome: ok, Artifact: &Artifact{ID: "a", Version: 2}},
		Event{Kind: RunSettled, Ending: &Ending{Status: Completed, Result: []byte("null")}},
	)
	run, err := open(t, dir).Run(w.Run().ID)
	check(t, err)
	if !reflect.DeepEqual(run, w.Run()) || run.Nodes != (Nodes{1, 2, 1}) || run.Usage.InputTokens != 3 ||
		len(run.Artifacts) != 1 || run.Artifacts[0].Version != 2 || string(run.Result) != "null" || run.Launch.Model != "m" {
		t.Errorf("got %+v", run)
	}
	if info, err := os.Stat(filepath.Join(dir, "journal.db")); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestASummaryThatLagsIsReadWhole(t *testing.T) {
	j := open(t, t.TempDir())
	w, lagged := create(t, j, "/w"), 0
	for i := range 120 {
		batch := &Batch{}
		for range 1 + i%3*9 {
			batch.Events = append(batch.Events, Event{Kind: NodeSettled, Outcome: &facade.Outcome{Value: []byte(strings.Repeat("1", 1+i%7*100))}})
		}
		check(t, w.Commit(batch))
		run, err := j.Run(w.Run().ID)
		run.Active = 0 // A reader counts it up to now.
		if check(t, err); !reflect.DeepEqual(run, w.Run()) {
			t.Fatalf("after commit %d a reader has %+v, and the writer %+v", i, run, w.Run())
		}
		var stored int64
		if check(t, j.db.QueryRow("SELECT summary ->> 'events' FROM runs").Scan(&stored)); stored < run.Events {
			lagged++
		}
		if i%10 == 9 { // The next owner goes on from the last event, and not from the stored count.
			check(t, w.Close())
			w, err = j.Own(run.ID)
			check(t, err)
			w.summary.Ending = run.Ending
		}
	}
	if events, err := readAll(j, w.Run().ID); err != nil || len(events) != 1202 || lagged < 60 || lagged > 110 {
		t.Errorf("got %d events and %v, and the summary lagged %d times", len(events), err, lagged)
	}
}

func TestOneOwnerAtATime(t *testing.T) {
	dir := t.TempDir()
	first := create(t, open(t, dir), "/w")
	other := open(t, dir)
	if _, err := other.Own(first.Run().ID); !errors.Is(err, ErrOwned) {
		t.Fatalf("got %v", err)
	}
	check(t, first.Close())
	second, err := other.Own(first.Run().ID)
	check(t, err)
	check(t, second.Commit(&Batch{Events: []Event{{Kind: Logged}}}))
	check(t, second.Close())
	// Even without the lock, a writer that is behind cannot overwrite anything.
	if err := first.Commit(&Batch{Events: []Event{{Kind: Logged}, {Kind: Logged}}}); err == nil {
		t.Error("a stale writer appended")
	}
	if events, err := readAll(other, first.Run().ID); len(events) != 3 {
		t.Errorf("got %v, %v", events, err)
	}
}

func TestManyOpenANewJournalAtOnce(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() { create(t, open(t, dir), "/w") })
	}
	group.Wait()
	if ids, err := open(t, dir).ids("runs"); len(ids) != 12 {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestListingAndFinding(t *testing.T) {
	j := open(t, t.TempDir())
	var want, got []string
	for i := range 140 {
		if w := create(t, j, fmt.Sprint(i%2)); i%2 == 0 {
			want = append([]string{w.Run().ID}, want...)
		}
	}
	for run, err := range j.Runs("0") {
		check(t, err)
		got = append(got, run.ID)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d runs, want %d, newest first", len(got), len(want))
	}
	for _, prefix := range []string{want[3], want[3][:20], want[3][len(IDPrefix):20]} {
		if id, err := j.Find(prefix); id != want[3] {
			t.Errorf("%s: got %s, %v", prefix, id, err)
		}
	}
	for prefix, want := range map[string]string{"dwf": "more than one", "%": "no such run", "": "no such run"} {
		if _, err := j.Find(prefix); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", prefix, err)
		}
	}
}

func TestConversationsShareTheirTurns(t *testing.T) {
	j := open(t, t.TempDir())
	a, b, c := facade.Turn{Text: "a"}, facade.Turn{Text: "b"}, facade.Turn{Text: "c"}
	batch := &Batch{}
	root, _ := batch.AddTurns("", []facade.Turn{a})
	left, _ := batch.AddTurns(root, []facade.Turn{b, a})
	right, _ := batch.AddTurns("", []facade.Turn{a, c})
	check(t, create(t, j, "/w").Commit(batch))
	for span, want := range map[[2]string][]facade.Turn{{"", left}: {a, b, a}, {root, left}: {b, a}, {root, right}: {c}, {root, root}: nil} {
		if got, err := j.Turns(span[0], span[1]); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v, want %v", got, err, want)
		}
	}
	var stored int
	if check(t, j.db.QueryRow("SELECT count(*) FROM turns").Scan(&stored)); stored != 4 {
		t.Errorf("stored %d turns", stored)
	}
}

func TestDamageInsideIsFound(t *testing.T) {
	for _, damage := range []string{
		"", `UPDATE events SET data = replace(data, 'line 1500', 'line 1600')`, "DELETE FROM events WHERE data LIKE '%line 7%'",
		"DELETE FROM events WHERE key = (SELECT max(key) FROM events)", "UPDATE runs SET summary = '{'",
		"UPDATE blobs SET data = '{}'", "DELETE FROM blobs", "UPDATE turns SET data = '{}'", "DELETE FROM turns WHERE parent = ''",
	} {
		j := open(t, t.TempDir())
		w, batch := create(t, j, "/w"), &Batch{}
		for i := range 2100 {
			batch.Events = append(batch.Events, Event{Kind: Logged, Text: fmt.Sprint("line ", i)})
		}
		head, _ := batch.AddTurns("", []facade.Turn{{Text: "a"}, {Text: "b"}})
		check(t, w.Commit(batch))
		_, err := j.db.Exec(damage)
		check(t, err)

		events, eventsErr := readAll(j, w.Run().ID)
		_, _, headerErr := j.Header(w.Run().ID)
		_, turnsErr := j.Turns("", head)
		err = errors.Join(eventsErr, headerErr, turnsErr)
		if damage == "" && (err != nil || len(events) != 2102) || damage != "" && !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: got %v", damage, err)
		}
	}
}

func TestOpenLeavesABadJournalAlone(t *testing.T) {
	for name, c := range map[string]struct {
		sql   string
		spoil func([]byte) []byte
		want  error
	}{
		"newer":     {"PRAGMA user_version = 2", bytes.Clone, ErrTooNew},
		"foreign":   {"PRAGMA application_id = 0; PRAGMA user_version = 0", bytes.Clone, ErrDamaged},
		"one byte":  {"", func(data []byte) []byte { return data[:1] }, ErrDamaged},
		"garbage":   {"", func([]byte) []byte { return bytes.Repeat([]byte("junk"), 500) }, ErrDamaged},
		"cut short": {"", func(data []byte) []byte { return data[:len(data)/2] }, ErrDamaged},
	} {
		dir := t.TempDir()
		j, path := open(t, dir), filepath.Join(dir, "journal.db")
		create(t, j, "/w")
		_, err := j.db.Exec(c.sql)
		check(t, errors.Join(err, j.Close()))
		before, err := os.ReadFile(path)
		before = c.spoil(before)
		check(t, errors.Join(err, os.WriteFile(path, before, 0o600)))

		if _, err := Open(dir); !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", name, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", name)
		}
	}
}
