package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// sample is the file that every read reads, and sampleBytes its size.
const sample, sampleBytes = "sample.txt", 200

func (b *bench) build() error {
	if b.binary != "" {
		return nil
	}
	b.binary = filepath.Join(b.dir, "glmflow")
	build := exec.Command("go", "build", "-o", b.binary, "./cmd/glmflow")
	build.Dir = ".."
	_, err := timed(build, 0, "")
	return err
}

// timed runs a command, and demands an exit status and a part of its standard output.
func timed(cmd *exec.Cmd, status int, want string) (seconds float64, err error) {
	// A file takes the progress, so that no reader competes for the processors.
	log, err := os.CreateTemp("", "glmflow-bench")
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = log.Close(), os.Remove(log.Name()) }()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, log
	start := time.Now()
	err = cmd.Run()
	seconds = time.Since(start).Seconds()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(out.String(), want) {
		said, _ := os.ReadFile(log.Name())
		return 0, fmt.Errorf("%s did not exit with %d and print %q (%w):\n%.1000s\n%s", cmd, status, want, err, &out, said[max(0, len(said)-1000):])
	}
	return seconds, nil
}

// A place is a workspace with the sample and a script in it, and a journal of its own.
type place struct {
	binary, workspace, home string
	environ                 []string
}

func (b *bench) place(script string, environ ...string) (*place, error) {
	dir, err := os.MkdirTemp(b.dir, "place")
	if err != nil {
		return nil, err
	}
	p := &place{binary: b.binary, workspace: filepath.Join(dir, "workspace"), home: filepath.Join(dir, "home")}
	p.environ = append(environ, "PATH="+os.Getenv("PATH"), "HOME="+p.home, "GLMFLOW_HOME="+p.home)
	if err := os.Mkdir(p.workspace, 0o700); err != nil {
		return nil, err
	}
	if err := p.write(sample, strings.Repeat("x", sampleBytes)); err != nil {
		return nil, err
	}
	// glmflow reads a file twice in its first seconds, when its time cannot yet vouch for its content.
	old := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(p.workspace, sample), old, old); err != nil {
		return nil, err
	}
	return p, p.write("script.ts", script)
}

func (p *place) write(name, text string) error {
	return os.WriteFile(filepath.Join(p.workspace, name), []byte(text), 0o600)
}

func (p *place) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.workspace, p.environ
	return cmd
}

// glmflow returns a measure of the whole process.
func (p *place) glmflow(status int, want string, args ...string) measure {
	return func() (float64, error) { return timed(p.command(p.binary, args...), status, want) }
}

func (p *place) journalBytes() (size float64) {
	files, _ := filepath.Glob(filepath.Join(p.home, "journal.db*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += float64(info.Size())
		}
	}
	return size
}

func (p *place) writeSettings(text string) error {
	if err := os.MkdirAll(p.home, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.home, "config.toml"), []byte(text), 0o600)
}
