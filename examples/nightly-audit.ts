/* zcode-workflow
description: Audit files for defects, and report only those that no earlier audit has reported.
args:
  glob: { type: string, required: true, description: "the files to audit, such as src/api/*.go" }
*/
interface Finding {
  kind: "injection" | "missing-check" | "leak" | "race" | "other";
  /** The name of the function or type that has the defect, exactly as in the code. */
  symbol: string;
  /** What goes wrong, and for which input. */
  problem: string;
}

/** The findings that have been reported, by the path of their file. */
type Reported = Record<string, string[]>;

/** A model words the same problem differently each night, so a finding is known by its kind and its place. */
const idOf = (finding: Finding) => `${finding.kind} in ${finding.symbol}`;

const paths = await files.glob(String(args.glob));
if (paths.length === 0) throw new Error(`No file matches ${String(args.glob)}, so nothing was audited.`);

const key = `nightly-audit ${String(args.glob)}`;
const earlier = (await memory.get<Reported>(key)) ?? {};
const reported: Reported = {};
const fresh: (Finding & { path: string })[] = [];
const notAudited: string[] = [];

phase("Audit");
await Promise.all(
  paths.map(async (path) => {
    // What a model overlooks tonight stays known, or it would be new again tomorrow.
    const known = (reported[path] = [...(earlier[path] ?? [])]);
    try {
      // The prompt holds nothing from memory, so an unchanged file's ask can be reused.
      const auditor = agent(`auditor of ${path}`, { access: "read-only" });
      const { findings } = await auditor.ask<{ findings: Finding[] }>(`Audit ${path} for real defects. Read it before you judge.`);
      for (const finding of findings.filter((f) => !earlier[path]?.includes(idOf(f)))) {
        known.push(idOf(finding));
        fresh.push({ path, ...finding });
        report({ path, ...finding });
      }
    } catch (error) {
      notAudited.push(`${path}: ${String(error)}`);
    }
  }),
);

/** Keeps Markdown from reading a name such as __init__.py as formatting. */
const plain = (text: string): string => text.replace(/[\\`*_~&#[\]<>|]/g, "\\$&").replace(/\s*\n\s*/g, " ");

phase("Report");
fresh.sort((a, b) => a.path.localeCompare(b.path));
const page = [
  "# Nightly audit",
  `Files: ${paths.length}. New findings: ${fresh.length}.`,
  ...fresh.map((f) => `## ${plain(f.path)}: ${plain(idOf(f))}\n\n${f.problem}`),
  ...(notAudited.length === 0 ? [] : ["## Not audited", notAudited.sort().map((line) => `- ${plain(line)}`).join("\n")]),
];
await artifact.markdown("audit", page.join("\n\n") + "\n", { title: "Nightly audit", primary: true });
if (notAudited.length > 0) throw new Error(`${notAudited.length} of ${paths.length} files were not audited. ${notAudited[0]}`);

// This comes last, so that the findings of a run that fails are still new to its retry.
await memory.set(key, reported);
return { files: paths.length, new: fresh };
