package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const typescript = "typescript@6.0.3"

// longer returns copies of a script as functions, each with roles and artifacts of its own, and then the script.
func longer(script string, copies int) string {
	names := regexp.MustCompile("((?:agent|artifact\\.\\w+)\\([\"`]|report\\(.*, \")")
	long := script
	for i := 1; i < copies; i++ {
		body := strings.Replace(names.ReplaceAllString(script, fmt.Sprint("${1}c", i)), ", primary: true", "", 1)
		long = fmt.Sprintf("async function copy%d() { %s} await copy%[1]d();\n%[3]s", i, body, long)
	}
	return long
}

func (b *bench) check() error {
	script, scriptErr := os.ReadFile("../internal/script/compile/testdata/review.ts")
	facade, facadeErr := os.ReadFile("../facade/facade.d.ts")
	_, installErr := timed(exec.Command("npm", "install", "--prefix", b.dir, "--no-audit", "--no-fund", "--ignore-scripts", typescript), 0, "")
	if err := errors.Join(scriptErr, facadeErr, installErr); err != nil {
		return err
	}
	for i, copies := range []int{1, 10} {
		source := longer(string(script), copies)
		p, err := b.place(source)
		if err != nil {
			return err
		}
		if err := errors.Join(p.write("facade.d.ts", string(facade)), p.write("wrapped.ts", "async function script() {"+source+"}")); err != nil {
			return err
		}
		times, err := inTurn(7*b.rounds, p.glmflow(0, "phases:", "check", "script.ts"), func() (float64, error) {
			return timed(p.command("node", filepath.Join(b.dir, "node_modules/typescript/lib/tsc.js"),
				"--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--lib", "es2022", "facade.d.ts", "wrapped.ts"), 0, "")
		})
		if err != nil {
			return err
		}
		b.faster(fmt.Sprintf("check, %d lines", strings.Count(source, "\n")), "tsc", times[0], times[1], []float64{15, 8}[i], milliseconds)
	}
	return nil
}

func (b *bench) start() error {
	p, err := b.place("")
	if err != nil {
		return err
	}
	runs := 0
	times, err := inTurn(7*b.rounds, func() (float64, error) {
		runs++
		if err := p.write("script.ts", fmt.Sprintf("return %d + 1000;\n", runs)); err != nil {
			return 0, err
		}
		return p.glmflow(0, fmt.Sprint(runs+1000), "run", "script.ts")()
	}, func() (float64, error) { return timed(p.command("node", "-e", "0"), 0, "") })
	if err == nil {
		b.within("a one-line workflow", "node -e 0", times[0], times[1], 1, milliseconds)
	}
	return err
}
