package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The audit is 40 reviews of three reads each, then 40 verifications, and then a summary.
const (
	reviews, readsEach, atOnce = 40, 3, 16
	sourceBytes, rulesBytes    = 2000, 20_000
	replyTime                  = 2 * time.Second
	auditRequests              = reviews*(readsEach+1) + reviews + 1
	auditModel                 = "claude-sonnet-4-5"
	claudeCode                 = "@anthropic-ai/claude-code@2.1.358"
)

// auditScript is in Claude Code's dialect, so that both run the same file.
const auditScript = `export const meta = { name: "audit", description: "Review, verify and sum up" };
const finding = { type: "object", required: ["claim"], properties: { claim: { type: "string" } } };
const verdict = { type: "object", required: ["holds"], properties: { holds: { type: "boolean" } } };
const parts = Array.from({ length: %d }, (_, n) => n);
const found = await parallel(parts.map((n) => () =>
  agent("AUDIT-REVIEW " + n + ": read the three files of this part, and name its worst fault.", { schema: finding })));
const checked = await parallel(parts.map((n) => () =>
  agent("AUDIT-VERIFY " + n + ": does this hold? " + found[n].claim, { schema: verdict })));
return await agent("AUDIT-SUMMARY " + checked.filter((v) => v.holds).length + ": sum up " + JSON.stringify(found));
`

// An audit is what one run of that script came to.
type audit struct{ seconds, uncached, ideal float64 }

func (b *bench) caches() error {
	if b.withClaude {
		install := exec.Command("npm", "install", "--prefix", b.dir, "--no-audit", "--no-fund", "--ignore-scripts", claudeCode)
		if _, err := timed(install, 0, ""); err != nil {
			return err
		}
	}
	waves := (reviews + atOnce - 1) / atOnce
	idealSeconds := float64(waves*(readsEach+1)+waves+1) * replyTime.Seconds()
	for _, rules := range []int{0, rulesBytes} {
		work := fmt.Sprintf("audit, %d KB of instructions: ", rules/1000)
		ours, err := b.audit(rules, "AGENTS.md", glmflowAudit(true))
		if err != nil {
			return err
		}
		cold, err := b.audit(rules, "AGENTS.md", glmflowAudit(false))
		if err != nil {
			return err
		}
		b.within(work+"uncached", "the ideal", ours.uncached, ours.ideal, 1.05, kilobytes)
		b.within(work+"time", "the ideal", ours.seconds, idealSeconds, 1.25, milliseconds)
		b.row(work+"with warm_cache off", kilobytes(cold.uncached)+", "+milliseconds(cold.seconds), "", "", "", "")
		if !b.withClaude {
			continue
		}
		theirs, err := b.audit(rules, "CLAUDE.md", b.claudeAudit)
		if err != nil {
			return err
		}
		ratio := theirs.uncached / ours.uncached
		b.row(work+"uncached", kilobytes(ours.uncached), "Claude Code", kilobytes(theirs.uncached), fmt.Sprintf("%.2f times fewer", ratio), verdict(ratio >= 2.2, 2.2))
		b.row(work+"time", milliseconds(ours.seconds), "Claude Code", milliseconds(theirs.seconds), "", "")
	}
	return nil
}

// audit has a command run the script once, in a new workspace with so many bytes of instructions in a file.
func (b *bench) audit(rules int, rulesFile string, command func(p *place, url string) (*exec.Cmd, error)) (audit, error) {
	p, err := b.place("")
	if err != nil {
		return audit{}, err
	}
	err = p.write("audit.js", fmt.Sprintf(auditScript, reviews))
	if rules > 0 {
		err = errors.Join(err, p.write(rulesFile, lines("- Rule %d: keep every function of this kind short, well named, and tested.\n", rules)))
	}
	for i := range reviews * readsEach {
		err = errors.Join(err, p.write(sourceName(i), lines(fmt.Sprintf("export const value%d_%%d = compute(input, options);\n", i), sourceBytes)))
	}
	if err != nil {
		return audit{}, err
	}
	server := startAuditor(p.workspace)
	defer server.Close()
	cmd, err := command(p, server.URL)
	if err != nil {
		return audit{}, err
	}
	seconds, err := timed(cmd, 0, "")
	if err != nil {
		return audit{}, err
	}
	prompts, err := server.result()
	uncached, ideal := uncachedBytes(prompts)
	return audit{seconds, uncached, ideal}, err
}

func glmflowAudit(warmsCache bool) func(*place, string) (*exec.Cmd, error) {
	return func(p *place, url string) (*exec.Cmd, error) {
		cmd := p.command(p.binary, "run", "audit.js", "--concurrency", strconv.Itoa(atOnce))
		cmd.Env = append(cmd.Env, "GLMFLOW_BASE_URL="+url, "GLMFLOW_MODEL="+auditModel)
		return cmd, p.writeSettings(fmt.Sprintf("[providers.custom]\nprotocol = \"anthropic\"\nwarm_cache = %t\n", warmsCache))
	}
}

// claudeAudit gives Claude Code an empty home, a dummy key, and no server but the scripted one.
func (b *bench) claudeAudit(p *place, url string) (*exec.Cmd, error) {
	programs, _ := filepath.Glob(filepath.Join(b.dir, "node_modules/@anthropic-ai/claude-code-*/claude"))
	if programs == nil {
		return nil, errors.New("npm has installed no Claude Code for this platform; leave out -claude")
	}
	cmd := p.command(programs[0], "-p", "Run the workflow in audit.js.", "--model", auditModel, "--allowedTools", "Workflow,Read")
	cmd.Env = append(cmd.Env,
		"ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CONFIG_DIR="+filepath.Join(p.home, "claude"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		// Whatever else it may send goes to the scripted server as a proxy, which refuses it.
		"HTTPS_PROXY="+url, "HTTP_PROXY="+url, "NO_PROXY=127.0.0.1",
		"CLAUDE_CODE_WORKFLOWS=1", "CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS="+strconv.Itoa(atOnce))
	return cmd, nil
}

func sourceName(i int) string { return fmt.Sprintf("source%d.ts", i) }

// lines returns numbered lines, up to a size.
func lines(format string, size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

func kilobytes(bytes float64) string { return fmt.Sprintf("%.0f KB", bytes/1e3) }
