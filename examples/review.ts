/* zcode-workflow
description: Review changed files in parallel, and keep only the findings that a second agent confirms.
args:
  base: { type: string, default: "", description: "the branch or commit that the change starts from; empty means uncommitted changes" }
  check: { type: string, default: "", description: "a shell command whose result goes in the report; empty means git diff --check" }
*/
interface Finding {
  /** @minimum 1 */
  line: number;
  severity: "high" | "medium" | "low";
  /** What goes wrong, and for which input. */
  problem: string;
}

interface Review {
  /** Real defects only. Empty if there are none. */
  findings: Finding[];
}

interface Verdict {
  confirmed: boolean;
  /** The code that proves or refutes the claim. */
  evidence: string;
}

/** Gives the commit at which HEAD left `ref`, so that later changes to `ref` are not reviewed. */
async function forkPoint(ref: string): Promise<string> {
  const fork = await world.run("git", ["merge-base", "--end-of-options", ref, "HEAD"]);
  if (fork.exitCode !== 0) throw new Error(`HEAD and ${ref} have no commit in common. In a shallow clone, fetch more history. ${fork.stderr}`);
  return fork.stdout.trim() || ref; // In a rehearsal, commands print nothing.
}

const base = args.base ? await forkPoint(String(args.base)) : undefined;
const changed = await git.changedFiles(base);
if (changed.length === 0) return "Nothing has changed. To review commits, pass --arg base=HEAD~1 or a branch.";

const unchecked: string[] = [];

/** Cuts a diff between lines into parts that each fit an ask. A later part says where in the file it starts. */
function partsOf(diff: string): string[] {
  const room = 60_000;
  const parts = [""];
  let line = 1;
  for (const text of diff.match(/.{1,2000}\n?|[^]/g) ?? []) {
    if (parts[parts.length - 1].length + text.length > room) parts.push(`(goes on at line ${line})\n`);
    parts[parts.length - 1] += text;
    line = Number(/^@@ \S+ \+(\d+)/.exec(text)?.[1] ?? (/^[ +]/.test(text) ? line + 1 : line));
  }
  return parts;
}

/** Gives the confirmed findings of one file. Each is checked as soon as its review is in. */
async function reviewFile(path: string): Promise<(Finding & Verdict & { path: string })[]> {
  // git.diff refuses more than 512 KiB, and a command more than 16 MiB.
  const diff = await git.diff(base, path).catch(async (error: unknown) => {
    const whole = await world.run("git", ["--literal-pathspecs", "diff", "--no-color", "--no-ext-diff", base ?? "HEAD", "--", path]);
    if (whole.exitCode !== 0) throw error;
    return whole.stdout;
  });
  const reviews = await Promise.all(
    partsOf(diff).map((part, index) =>
      agent(`reviewer of ${path}${index ? `, part ${index + 1}` : ""}`, "You review code for defects, not for style. You change no file.").ask<Review>(
        `Review the change to ${path}. Read the file, and what it calls, before you judge.\n\n${part || "The file is new."}`,
      ),
    ),
  );
  const checked = await Promise.all(
    reviews.flatMap((review) => review.findings).map(async (finding, index) => {
      // A fresh agent has not seen the reviewer's reasoning, so it cannot just agree with it.
      const verdict = await agent(`checker ${index + 1} of ${path}`, "You try to refute claims about code. You change no file.").ask<Verdict>(
        `Check this claim about ${path}, line ${finding.line}. Confirm it only if the code proves it.\n\n${finding.problem}`,
      );
      report({ path, ...finding, ...verdict });
      return { path, ...finding, ...verdict };
    }),
  );
  return checked.filter((finding) => finding.confirmed);
}

phase("Review");
const perFile = await Promise.all(
  changed.map((path) =>
    reviewFile(path).catch((error: unknown) => {
      unchecked.push(`${path}: ${String(error)}`);
      return [];
    }),
  ),
);
const rank = { high: 0, medium: 1, low: 2 };
const findings = perFile.flat().sort((a, b) => rank[a.severity] - rank[b.severity]);

phase("Check");
const command = String(args.check) || `git diff --check ${base ?? "HEAD"}`;
const check = await world.run("sh", ["-c", command], { output: { tail: 4000 }, timeoutMs: 1_800_000 });

/** Keeps Markdown from reading a name such as __init__.py as formatting. */
const plain = (text: string): string => text.replace(/[\\`*_~&#[\]<>|]/g, "\\$&").replace(/\s*\n\s*/g, " ");

phase("Report");
const output = (check.stdout + check.stderr).trimEnd();
const page = [
  "# Review",
  `Files changed: ${changed.length}. Confirmed findings: ${findings.length}.`,
  ...findings.map((f) => `## ${plain(f.path)}:${f.line} (${f.severity})\n\n${f.problem}\n\nEvidence: ${f.evidence}`),
  ...(unchecked.length === 0 ? [] : ["## Not reviewed", unchecked.sort().map((line) => `- ${plain(line)}`).join("\n")]),
  `## Check\n\n${plain(command)} exited with ${check.exitCode}.`,
  ...(output === "" ? [] : [output.replace(/^/gm, "    ")]),
];
await artifact.markdown("review", page.join("\n\n") + "\n", { title: "Review", primary: true });
return { files: changed.length, findings, notReviewed: unchecked, checkPassed: check.exitCode === 0 };
