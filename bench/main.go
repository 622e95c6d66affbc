package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// A bench is one invocation.
type bench struct {
	// dir holds all files, and binary is glmflow.
	dir, binary string
	rounds      int
	// withClaude adds Claude Code as a peer.
	withClaude bool
	table      *tabwriter.Writer
}

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == dbosCommand {
		err = serveDBOS(os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	names := []string{"reads", "temporal", "replay", "check", "start", "agents", "caches", "limits", "growth", "surveys", "standing"}
	parts := []func() error{b.reads, b.temporal, b.replay, b.check, b.start, b.agents, b.caches, b.limits, b.growth, b.surveys, b.standing}
	only := flag.String("only", strings.Join(names, ","), "the parts to run")
	flag.IntVar(&b.rounds, "rounds", 3, "how often to measure long work; short work is measured seven times as often")
	flag.StringVar(&b.binary, "glmflow", "", "the absolute path of the binary to measure (default one built from ..)")
	flag.BoolVar(&b.withClaude, "claude", false, "install Claude Code from npm, and measure it in the part caches")
	flag.Parse()
	if b.rounds < 1 {
		return errors.New("-rounds must be 1 or more")
	}
	if b.dir, err = os.MkdirTemp("", "glmflow-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if err := b.build(); err != nil {
		return err
	}
	b.row("WORK", "GLMFLOW", "BESIDE", "", "RATIO", "TARGET")
	for name := range strings.SplitSeq(*only, ",") {
		fmt.Fprintln(os.Stderr, "measuring", name)
		if at := slices.Index(names, name); at < 0 {
			err = errors.Join(err, fmt.Errorf("there is no part %q; they are %s", name, names))
		} else if fault := parts[at](); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, fault))
		}
	}
	return errors.Join(err, b.table.Flush())
}

func (b *bench) row(cells ...string) { _, _ = fmt.Fprintln(b.table, strings.Join(cells, "\t")) }

// A measure does some work, and returns the seconds that count.
type measure func() (float64, error)

// inTurn takes the measures one after another, rounds times, and returns the median of each.
func inTurn(rounds int, measures ...measure) ([]float64, error) {
	times, medians := make([][]float64, len(measures)), make([]float64, len(measures))
	for range rounds {
		for i, m := range measures {
			seconds, err := m()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], seconds)
		}
	}
	for i := range times {
		medians[i] = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return medians, nil
}

// faster adds a row for two times of which glmflow's should be the shorter by a factor.
func (b *bench) faster(work, peer string, ours, theirs, target float64, show func(float64) string) {
	b.row(work, show(ours), peer, show(theirs), fmt.Sprintf("%.2f times as fast", theirs/ours), verdict(theirs/ours >= target, target))
}

// within adds a row for two sizes of which the first should be at most a multiple of the second.
func (b *bench) within(work, peer string, ours, theirs, target float64, show func(float64) string) {
	b.row(work, show(ours), peer, show(theirs), fmt.Sprintf("%.2f times as much", ours/theirs), verdict(ours/theirs <= target, target))
}

func verdict(met bool, target float64) string {
	if met {
		return fmt.Sprintf("%g: met", target)
	}
	return fmt.Sprintf("%g: MISSED", target)
}

func milliseconds(seconds float64) string { return fmt.Sprintf("%.0f ms", 1000*seconds) }
func rate(seconds float64) string         { return fmt.Sprintf("%.0f/s", 1/seconds) }
func megabytes(bytes float64) string      { return fmt.Sprintf("%.2f MB", bytes/1e6) }
