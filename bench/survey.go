package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// surveyedCommands is how many more commands the long script runs than the short one.
const surveyedCommands = 40

// surveys measures what following a large repository's files costs.
func (b *bench) surveys() error { return errors.Join(b.surveysOf(30_000), b.surveysOf(100_000)) }

func (b *bench) surveysOf(files int) error {
	p, err := b.repository(files)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(filepath.Dir(p.workspace)) }()
	first, err := p.commands("true", 1)
	if err != nil {
		return err
	}
	b.row(fmt.Sprint("journal after a first run, ", files, " files"), megabytes(p.journalBytes()))

	for _, work := range []struct{ name, script string }{
		{"changes nothing", "true"},
		{"edits a file", "echo $$ >> d0/d0/f0.txt"},
		{"adds a file", "echo $$ > d0/d1/new$$.txt"},
		{"adds a folder", "mkdir d0/new$$; echo $$ > d0/new$$/f.txt"},
	} {
		if err := b.besideStatus(p, work.name, work.script); err != nil {
			return err
		}
	}
	launch, err := p.commands("true", 1)
	if err != nil {
		return err
	}
	b.row("a later run of one command", milliseconds(launch.wall))
	b.row("  in processor time", milliseconds(launch.processor))

	growth, err := p.journalGrowth()
	if err != nil {
		return err
	}
	b.row("journal for a run after an edit", fmt.Sprintf("%.0f kB", growth/1e3))
	later, err := p.commands("echo $$ >> d0/d0/f0.txt", 1+surveyedCommands)
	b.within("memory of its largest process", "the limit", max(first.memory, later.memory), 150e6, 1, megabytes)
	return err
}

// besideStatus compares what one more command adds to a run with a git status. A command's cost is its
// process, its commits and its survey.
func (b *bench) besideStatus(p *place, name, script string) error {
	var ours, theirs []cost
	for range b.rounds {
		short, shortErr := p.commands(script, 1)
		long, longErr := p.commands(script, 1+surveyedCommands)
		if err := errors.Join(shortErr, longErr); err != nil {
			return err
		}
		ours = append(ours, cost{
			wall:      (long.wall - short.wall) / surveyedCommands,
			processor: (long.processor - short.processor) / surveyedCommands,
		})
		for range 11 {
			status, err := costOf(p.command("git", "status"), "")
			if err != nil {
				return err
			}
			theirs = append(theirs, status)
		}
	}
	command, status := medianOf(ours), medianOf(theirs)
	b.within("a command that "+name, "git status", command.wall, status.wall, 1.5, milliseconds)
	b.within("  in processor time", "git status", command.processor, status.processor, 1.5, milliseconds)
	return nil
}

// repository returns a place with so many small files committed, 100 in each folder.
func (b *bench) repository(files int) (*place, error) {
	p, err := b.place("")
	if err != nil {
		return nil, err
	}
	for i := range files {
		dir := fmt.Sprintf("d%d/d%d", i/3000, i/100%30)
		if err := os.MkdirAll(filepath.Join(p.workspace, dir), 0o700); err != nil {
			return nil, err
		}
		if err := p.write(fmt.Sprintf("%s/f%d.txt", dir, i%100), strings.Repeat(fmt.Sprintln(i), 20)); err != nil {
			return nil, err
		}
	}
	// git reads a file again as long as it is as young as the index.
	time.Sleep(2 * time.Second)
	const commit = `printf '*.log\nscript.ts\n' > .gitignore; git init -q; git add .
		git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm first`
	_, err = timed(p.command("sh", "-ec", commit), 0, "")
	return p, err
}

// commands measures a whole run in which a shell script runs count times.
func (p *place) commands(script string, count int) (cost, error) {
	const source = `for (let i = 0; i < %d; i++) await world.run("sh", ["-c", %q]); return "done";`
	if err := p.write("script.ts", fmt.Sprintf(source, count, script)); err != nil {
		return cost{}, err
	}
	return costOf(p.command(p.binary, "run", "script.ts"), "done")
}

// journalGrowth returns the bytes that a run adds to the journal when one file has changed since the last.
func (p *place) journalGrowth() (float64, error) {
	const runs = 5
	before := p.journalBytes()
	for i := range runs {
		if err := p.write(fmt.Sprintf("d%d/d3/f3.txt", i), "edited"); err != nil {
			return 0, err
		}
		if _, err := p.commands("true", 1); err != nil {
			return 0, err
		}
	}
	return (p.journalBytes() - before) / runs, nil
}

// A cost is what a process took, with the children that it waited for.
type cost struct {
	// wall is the seconds from its start to its end.
	wall float64
	// processor is the seconds of user and system time.
	processor float64
	// memory is the most resident bytes that any one of the processes had.
	memory float64
}

// costOf runs a command that must succeed, and print want.
func costOf(cmd *exec.Cmd, want string) (cost, error) {
	wall, err := timed(cmd, 0, want)
	if err != nil {
		return cost{}, err
	}
	state := cmd.ProcessState
	kibibytes := state.SysUsage().(*syscall.Rusage).Maxrss
	return cost{wall, (state.UserTime() + state.SystemTime()).Seconds(), float64(kibibytes) * 1024}, nil
}

// medianOf returns the median of each of the two times.
func medianOf(costs []cost) cost {
	var walls, processors []float64
	for _, c := range costs {
		walls, processors = append(walls, c.wall), append(processors, c.processor)
	}
	slices.Sort(walls)
	slices.Sort(processors)
	return cost{wall: walls[len(costs)/2], processor: processors[len(costs)/2]}
}
