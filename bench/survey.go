package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	first, err := p.peakMemory("true", 1)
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
		times, err := inTurn(b.rounds, p.perCommand(work.script), p.gitStatus)
		if err != nil {
			return err
		}
		b.within("a command that "+work.name, "git status", times[0], times[1], 1.5, milliseconds)
	}
	launch, err := inTurn(b.rounds, p.commands("true", 1))
	if err != nil {
		return err
	}
	b.row("a later run of one command", milliseconds(launch[0]))

	growth, err := p.journalGrowth()
	if err != nil {
		return err
	}
	b.row("journal for a run after an edit", fmt.Sprintf("%.0f kB", growth/1e3))
	later, err := p.peakMemory("echo $$ >> d0/d0/f0.txt", 1+surveyedCommands)
	b.within("memory of its largest process", "the limit", max(first, later), 150e6, 1, megabytes)
	return err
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

func (p *place) writeCommands(script string, count int) error {
	const source = `for (let i = 0; i < %d; i++) await world.run("sh", ["-c", %q]); return "done";`
	return p.write("script.ts", fmt.Sprintf(source, count, script))
}

// commands measures a whole run in which a shell script runs count times.
func (p *place) commands(script string, count int) measure {
	return func() (float64, error) {
		if err := p.writeCommands(script, count); err != nil {
			return 0, err
		}
		return p.glmflow(0, "done", "run", "script.ts")()
	}
}

// perCommand measures what one more command adds to a run: its process, its commits and its survey.
func (p *place) perCommand(script string) measure {
	return func() (float64, error) {
		short, shortErr := p.commands(script, 1)()
		long, longErr := p.commands(script, 1+surveyedCommands)()
		return (long - short) / surveyedCommands, errors.Join(shortErr, longErr)
	}
}

// gitStatus measures the median of several, so that the first may refresh the index.
func (p *place) gitStatus() (float64, error) {
	times, err := inTurn(11, func() (float64, error) { return timed(p.command("git", "status"), 0, "") })
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

// journalGrowth returns the bytes that a run adds to the journal when one file has changed since the last.
func (p *place) journalGrowth() (float64, error) {
	const runs = 5
	before := p.journalBytes()
	for i := range runs {
		if err := p.write(fmt.Sprintf("d%d/d3/f3.txt", i), "edited"); err != nil {
			return 0, err
		}
		if _, err := p.commands("true", 1)(); err != nil {
			return 0, err
		}
	}
	return (p.journalBytes() - before) / runs, nil
}

// peakMemory returns the most resident bytes that glmflow, or any one of its children, had during a run.
func (p *place) peakMemory(script string, count int) (float64, error) {
	if err := p.writeCommands(script, count); err != nil {
		return 0, err
	}
	cmd := p.command(p.binary, "run", "script.ts")
	if _, err := timed(cmd, 0, "done"); err != nil {
		return 0, err
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024, nil
}
