// Reviews a change, has each finding confirmed by a second role, and fixes what holds.

type Severity = "low" | "medium" | "high";

interface Finding {
  /** The file, relative to the workspace. */
  path: string;
  /**
   * Counted from 1.
   * @minimum 1
   */
  line: number;
  severity: Severity;
  /** @maxLength 200 */
  title: string;
  evidence: string;
}

interface Review {
  /** @maxItems 10 */
  findings: Finding[];
  notCovered?: string[];
}

type Verdict =
  | { holds: true; reproduction: string }
  | { holds: false; reason: string };

interface Outline {
  topic: string;
  children: Outline[];
}

interface Page<T> {
  items: T[];
  more: boolean;
}

const base = String(args.base ?? "HEAD~1");
const maxRounds = Number(args.rounds ?? 3);
const weights: Record<Severity, number> = { low: 1, medium: 3, high: 9 };

artifact.table("findings", {
  title: "Findings",
  columns: [{ field: "path" }, { field: "line" }, { field: "severity" }, { field: "title" }],
});
artifact.metrics("progress", {
  metrics: [{ field: "round" }, { field: "open", label: "Open findings" }],
});

function tail(text: string, lines: number): string {
  return text.split("\n").slice(-lines).join("\n");
}

function describe(finding: Finding): string {
  return `${finding.path}:${finding.line} (${finding.severity}) ${finding.title}`;
}

function groupByPath(findings: Finding[]): Map<string, Finding[]> {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const group = groups.get(finding.path) ?? [];
    group.push(finding);
    groups.set(finding.path, group);
  }
  return groups;
}

function render(outline: Outline, depth = 0): string[] {
  const line = `${"  ".repeat(depth)}- ${outline.topic}`;
  return [line, ...outline.children.flatMap((child) => render(child, depth + 1))];
}

async function attempt<T>(work: () => PromiseLike<T>, fallback: T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    log(`skipped: ${error instanceof Error ? error.message : String(error)}`);
    return fallback;
  }
}

async function runTests(): Promise<WorldRunResult> {
  return await world.run("go", ["test", "./..."], {
    timeoutMs: 600_000,
    output: { tail: 20_000 },
  });
}

phase("Survey");
const [changed, status, commits] = await Promise.all([
  git.changedFiles(base),
  git.status(),
  git.log(10),
]);
const sources = changed.filter((path) => /\.(go|ts)$/.test(path));
if (sources.length === 0) {
  return { reviewed: 0, confirmed: 0, fixed: false };
}
if (!status.clean) {
  log(`${status.unstaged.length} files have uncommitted edits`);
}
const history = commits.map((commit) => `${commit.hash.slice(0, 7)} ${commit.subject}`);
const todos = await files.grep("TODO|FIXME", "**/*.go");

const lead = agent("lead", { system: "You keep the review short and exact." });
const outline = await lead.ask<Outline>(
  ["Outline what this change is about.", ...history, ...sources].join("\n"),
);
const risks = await lead.ask<Page<{ area: string; why: string }>>("Which areas are risky?");

phase("Review");
const candidates = channel<Finding>("candidates");
const gaps: string[] = [];

const reviewing = future(async () => {
  await Promise.all(
    sources.map(async (path) => {
      const diff = await git.diff(base, path);
      const reviewer = agent(`reviewer-${path}`, "You report only faults that you can show.");
      const review = await attempt<Review>(
        () =>
          reviewer.ask<Review>(
            `Review ${path}. Look hardest at: ${risks.items.map((risk) => risk.area).join(", ")}\n${diff}`,
          ),
        { findings: [] },
      );
      gaps.push(...(review.notCovered ?? []));
      for (const finding of review.findings) {
        candidates.send(finding);
      }
    }),
  );
  candidates.close();
});

const confirmed: Finding[] = [];
const rejected: { finding: Finding; reason: string }[] = [];
const confirming = Array.from({ length: 4 }, (_, worker) =>
  future(async () => {
    const skeptic = agent(`skeptic-${worker}`);
    for await (const finding of candidates) {
      const verdict = await skeptic.ask<Verdict>(
        `Try to disprove this: ${describe(finding)}\n${finding.evidence}`,
      );
      if (verdict.holds) {
        confirmed.push(finding);
        report(finding, "findings");
      } else {
        rejected.push({ finding, reason: verdict.reason });
      }
    }
  }),
);
await Promise.all([reviewing, ...confirming]);
confirmed.sort((a, b) => weights[b.severity] - weights[a.severity] || a.path.localeCompare(b.path));

phase("Fix");
const fixer = agent("fixer", { system: "You make the smallest change that works." });
for (const [path, findings] of groupByPath(confirmed)) {
  await fixer.ask(`Fix these in ${path}:\n${findings.map(describe).join("\n")}`);
}
let tests = await runTests();
for (let round = 1; tests.exitCode !== 0 && round <= maxRounds; round++) {
  report({ round, open: confirmed.length }, "progress");
  await fixer.ask(`The tests fail. Fix the cause.\n${tail(tests.stdout + tests.stderr, 80)}`);
  tests = await runTests();
}
const vet = await world.run("go", ["vet", "./..."]);

phase("Publish");
const counts = confirmed.reduce<Record<Severity, number>>(
  (sum, finding) => ({ ...sum, [finding.severity]: sum[finding.severity] + 1 }),
  { low: 0, medium: 0, high: 0 },
);
const summary = await lead.ask(`Sum up in three sentences:\n${confirmed.map(describe).join("\n")}`);
const sections = [
  "# Review",
  summary,
  "## The change",
  render(outline).join("\n"),
  "## Confirmed",
  Object.entries(counts)
    .map(([severity, count]) => `${count} ${severity}`)
    .join(", "),
  ...confirmed.map((finding) => `- ${describe(finding)}`),
  "## Rejected",
  ...rejected.map(({ finding, reason }) => `- ${describe(finding)} — ${reason}`),
  "## Not covered",
  ...gaps.map((gap) => `- ${gap}`),
  `${todos.length} notes are left in the code, and go vet exits with ${vet.exitCode}.`,
];
await artifact.markdown("review", sections.join("\n\n"), { title: "Review", primary: true });

return {
  reviewed: sources.length,
  confirmed: confirmed.length,
  fixed: tests.exitCode === 0,
};
