/* zcode-workflow
description: Report on a git repository's size, hot spots, loose ends and history. Needs no model.
args:
  commits: { type: number, default: 500, description: how many recent commits to study }
  top: { type: number, default: 10, description: how many rows each table has }
*/
const commits = Number(args.commits);
const top = Number(args.top);

/** Gives git's output. git grep exits 1 when nothing matches. */
async function gitText(words: string[]): Promise<string> {
  const out = await world.run("git", words);
  if (out.exitCode > 1) throw new Error(`git ${words[0]} failed: ${out.stderr}`);
  return out.stdout;
}

async function gitList(words: string[], separator: string): Promise<string[]> {
  return (await gitText(words)).split(separator).filter((item) => item !== "");
}

/** Counts the matching lines of each tracked text file. A file's name may hold a line break. */
async function countLines(pattern: string[]): Promise<[string, number][]> {
  const rows = await gitText(["grep", "-I", "-c", "-z", "--no-color", ...pattern]);
  // matchAll would be plainer, but is too slow on a long list with names that are not ASCII.
  const fields = rows.split("\0");
  // Each field after the first has the count of one file, and then the name of the next.
  const nameIn = (i: number): string => (i === 0 ? fields[0] : fields[i].slice(fields[i].indexOf("\n") + 1));
  return fields.slice(1).map((field, i) => [nameIn(i), parseInt(field, 10)]);
}

/** Adds up the amounts of equal names, largest first. */
function ranked(amounts: [string, number][]): [string, number][] {
  const totals = new Map<string, number>();
  for (const [name, amount] of amounts) totals.set(name, (totals.get(name) ?? 0) + amount);
  return [...totals].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

const sum = (amounts: [string, number][]): number => amounts.reduce((total, [, amount]) => total + amount, 0);
const plain = (text: string): string => text.replace(/[\\`*_~&#[\]<>|]/g, "\\$&");

function table(title: string, columns: [string, string], amounts: [string, number][]): string {
  const rows = ranked(amounts).slice(0, top).map(([name, amount]) => `| ${plain(name)} | ${amount.toLocaleString("en-US")} |`);
  const body = rows.length === 0 ? "None." : [`| ${columns.join(" | ")} |`, "|---|--:|", ...rows].join("\n");
  return `## ${title}\n\n${body}`;
}

phase("Gather");
const [status, [latest]] = await Promise.all([git.status(), git.log(1)]);
if (latest === undefined) return "This repository has no commits yet.";
const [tracked, lines, otherLines, touched, authors, conflicts, basics] = await Promise.all([
  gitList(["ls-files", "-z"], "\0"),
  countLines(["-e", ""]),
  // Asked for the lines that lack these words, git exits 0 in a tidy repository too.
  countLines(["-v", "-w", "-E", "TODO|FIXME|HACK|XXX"]),
  gitList(["log", `-${commits}`, "--no-merges", "--relative", "--name-only", "-z", "--format=", "--", "."], "\0"),
  gitList(["log", `-${commits}`, "--no-merges", "--format=%aN", "--", "."], "\n"),
  files.grep("^<{7} "),
  files.glob("{README,LICENSE,LICENCE,COPYING}*"),
]);

phase("Report");
const present = new Set(tracked);
const others = new Map(otherLines);
const notes = lines
  .map(([path, count]): [string, number] => [path, count - (others.get(path) ?? 0)])
  .filter(([, count]) => count > 0);
const extension = (path: string): string => /[^/]\.([^./]+)$/.exec(path)?.[1] ?? "(none)";
const facts = {
  files: tracked.length,
  lines: sum(lines),
  notes: sum(notes),
  uncommitted: new Set([...status.staged, ...status.unstaged, ...status.untracked]).size,
  conflicts: conflicts.length,
};
const warnings = [
  ...conflicts.map((hit) => `${plain(hit.path)}:${hit.line} has a merge conflict marker.`),
  ...(basics.some((name) => name.startsWith("README")) ? [] : ["There is no README."]),
  ...(basics.some((name) => !name.startsWith("README")) ? [] : ["There is no licence file."]),
];
const page = [
  `# Health of ${plain(status.branch ?? latest.hash.slice(0, 8))}`,
  [
    `- Tracked files: ${facts.files.toLocaleString("en-US")}, with ${facts.lines.toLocaleString("en-US")} lines of text`,
    `- Uncommitted files: ${facts.uncommitted}`,
    `- Last commit: ${latest.date.slice(0, 10)}, ${plain(latest.subject)}`,
    ...warnings.map((warning) => `- **${warning}**`),
  ].join("\n"),
  table("Lines by kind of file", ["Extension", "Lines"], lines.map(([path, count]) => [extension(path), count])),
  table("Longest files", ["File", "Lines"], lines),
  table(`Most changed in the last ${authors.length} commits`, ["File", "Commits"], touched.filter((path) => present.has(path)).map((path) => [path, 1])),
  table("Authors of those commits", ["Author", "Commits"], authors.map((name) => [name, 1])),
  table("Loose ends: TODO, FIXME, HACK and XXX", ["File", "Lines"], notes),
];
await artifact.markdown("health", page.join("\n\n") + "\n", { title: "Repository health", primary: true });
return facts;
