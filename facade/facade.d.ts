// What a glmflow script can see. A script is the body of an async function:
// `await` and `return` work at the top level, and the returned value is the run's result.

/** Work that has started. It starts when called, not when awaited. */
interface Node<T> extends PromiseLike<T> {}

/** A model that was named with `model()`. */
declare class ModelRef {
  private constructor();
  private readonly modelRef: never;
}

/** Names a model as `id` or `provider/id`, with an optional `$effort`. The name is a literal. */
declare function model(id: string): ModelRef;

type AgentTool =
  | "read_file" | "glob" | "grep" | "write_file" | "edit_file" | "shell" | "explore" | "skill" | "todo" | "escalate"
  | "web_search" | "web_read" | "repo_read" | "vision" | "remember" | `mcp__${string}`;

interface AgentPersona {
  /** Added to the role's system prompt. */
  system?: string;
  /** Left out, the role uses the run's model. */
  model?: ModelRef | string;
  /** How hard the model thinks. */
  effort?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  /** The only tools that the role gets, such as ["read_file", "grep"], or "mcp__NAME" for all of one server's. */
  tools?: readonly AgentTool[];
  /** Narrows the run's access, and never widens it. The kernel keeps a read-only role from changing the workspace. */
  access?: "read-only" | "workspace" | "full";
  /** Gives the role a checkout of its own, cut from the workspace when it first works. Nothing reaches the workspace before `merge()`. */
  isolation?: "worktree";
  /** Starts from a role that is defined in `.glmflow/agents/` or `.claude/agents/`. The name is a literal. */
  role?: string;
  /** How many web searches one ask may make: 128 by default. */
  budget?: { webSearch?: number };
}

/** A role: one conversation, which serves its asks one at a time and remembers them. */
interface Agent {
  /** Gives the agent's final text, or with a type other than `string`, a value checked against that type. */
  ask<T = string>(instructions: string, options?: AskOptions): Node<T>;
  /** Copies the role, with its conversation and checkout as of its calls so far. */
  fork(name?: string): Agent;
  /** Runs a program as `world.run` does, but in the role's checkout and with its access. It waits its turn among the role's asks. */
  run(cmd: string, args?: string[], opts?: WorldRunOptions): Promise<WorldRunResult>;
  /** The patch of what an isolated role has changed and not merged, up to 4 MiB. */
  diff(): Promise<string>;
  /** Brings an isolated role's changes into the workspace: all of them, or with any conflict none. */
  merge(): Promise<MergeResult>;
  /** Brings what the workspace has gained into an isolated role's checkout. Ask the role to resolve the `conflicts`, which have markers. */
  sync(): Promise<{ conflicts: string[] }>;
  /** Commits an isolated role's work to a new branch of the repository, and gives its name. */
  branch(name?: string): Promise<string>;
}

/** Past a limit the agent is ended, and the ask rejects with `AskLimitExceeded`. */
interface AskOptions {
  timeoutMs?: number;
  maxTurns?: number;
  /** In dollars. */
  maxCost?: number;
  access?: "read-only";
}

interface MergeResult {
  merged: boolean;
  /** The files that were merged. */
  files: string[];
  conflicts: string[];
}

/** Opens a role. A name may be used once in a run; unnamed roles are unlimited. A string persona is its `system`. */
declare function agent(name?: string, persona?: string | AgentPersona): Agent;

/** The run's arguments. */
declare const args: Readonly<Record<string, unknown>>;

/** The run's identity. */
declare const run: { readonly id: string; readonly resumedFrom?: string };

/** Shows a line of progress. */
declare function log(message: string): void;

/** Labels the rest of the block. The name is a literal, and the call is a statement of its own. */
declare function phase(name: string): void;

/** Records a finding, which is kept even if the run fails. With an id, it also feeds that chart, table, metrics or board. */
declare function report(item: unknown, artifactId?: string): void;

/** A part of the script that is written later. Without a body, its branch waits until it is filled. */
declare function hole<T>(name: string, prompt?: string): Promise<T>;
declare function hole<T>(name: string, body: () => Promise<T>): Promise<T>;
declare function hole<T>(name: string, prompt: string | undefined, body: () => Promise<T>): Promise<T>;

declare const human: {
  /** Waits until a person answers. With a type other than `string`, the answer is checked against it. */
  ask<T = string>(question: string, options?: { personOnly?: boolean }): Promise<T>;
};

/** Runs a saved workflow inside this run, and gives its result, which is not checked against `T`. The name is a literal. */
declare function workflow<T = unknown>(name: string, args?: Record<string, unknown>): Promise<T>;

/** Waits, for at most a year. The wait follows the wall clock, and a resume waits only for what is left of it. */
declare function sleep(ms: number): Promise<void>;

/** An unbounded queue between branches. Receive with `for await`; each item goes to one receiver. */
interface Channel<T> extends AsyncIterable<T> {
  send(item: T): void;
  /** Ends the receivers' loops, once they have taken what is queued. */
  close(): void;
}

declare function channel<T>(name?: string): Channel<T>;

/** Starts a branch now, and gives its promise. */
declare function future<T>(body: () => Promise<T>): Promise<T>;

interface GrepMatch {
  path: string;
  /** Counted from 1. */
  line: number;
  text: string;
}

/** Reads in the workspace. Paths are relative to it. A result past a limit is rejected, never cut short. */
declare const files: {
  /** Sorted paths of at most 2,000 files. */
  glob(pattern: string): Promise<string[]>;
  read(path: string): Promise<string>;
  /** At most 2,000 lines that match a regular expression. */
  grep(pattern: string, glob?: string): Promise<GrepMatch[]>;
};

interface GitStatus {
  /** Missing on a detached HEAD. */
  branch?: string;
  clean: boolean;
  staged: string[];
  unstaged: string[];
  untracked: string[];
}

interface GitCommit {
  hash: string;
  subject: string;
  author: string;
  /** The author date, in ISO 8601. */
  date: string;
}

declare const git: {
  /** Files that differ from `base`. Without one: those that differ from HEAD, and untracked files. */
  changedFiles(base?: string): Promise<string[]>;
  /** The difference between `base` (HEAD by default) and the working tree, up to 512 KiB. */
  diff(base?: string, path?: string): Promise<string>;
  status(): Promise<GitStatus>;
  /** The newest commits: 20 by default, at most 100. */
  log(count?: number): Promise<GitCommit[]>;
};

interface WorldRunResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

interface WorldRunOptions {
  /** 300,000 by default. */
  timeoutMs?: number;
  /** How much of each stream to keep. "full", the default, rejects above 16 MiB. */
  output?: "full" | "discard" | { tail: number };
  /** A folder in the workspace. */
  cwd?: string;
  /** Added to the inherited environment. */
  env?: Record<string, string>;
  stdin?: string;
  /** For what must not happen twice, such as a release: it is never run again unless a person says so. */
  once?: boolean;
}

declare const world: {
  /** Runs a program, without a shell. `cmd` is a literal. Any exit code resolves; a timeout or a missing program rejects. */
  run(cmd: string, args?: string[], opts?: WorldRunOptions): Promise<WorldRunResult>;
};

/** JSON of up to 1 MiB that lasts between the project's runs. Set a key last: a retry sees what was set. */
declare const memory: {
  get<T = unknown>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown): Promise<void>;
};

interface ArtifactRef {
  id: string;
  version: number;
}

interface ArtifactOptions {
  title?: string;
  description?: string;
  /** Marks the run's main output. One id at most. */
  primary?: boolean;
}

interface ArtifactFileOptions extends ArtifactOptions {
  /** A bare MIME type. By default the file's extension decides. */
  contentType?: string;
}

interface ArtifactField {
  /** A dot path into a reported item. */
  field: string;
  label?: string;
  unit?: string;
}

interface ChartSpec extends ArtifactOptions {
  type?: "line" | "bar" | "scatter";
  x: ArtifactField;
  y: ArtifactField | ArtifactField[];
  scale?: "linear" | "log";
  baseline?: ArtifactField;
}

interface TableSpec extends ArtifactOptions {
  columns: ArtifactField[];
  /** A report replaces the row that has the same value in this field. */
  key?: string;
}

interface MetricsSpec extends ArtifactOptions {
  metrics: ArtifactField[];
}

interface BoardSpec extends ArtifactOptions {
  key: string;
  status: string;
  columns: string[];
  cardTitle?: string;
  detail?: ArtifactField[];
}

/**
 * The run's outputs. An id is a literal of up to 64 letters, digits, `_`, `.` and `-`.
 * Charts, tables, metrics and boards are declared outside loops, branches and callbacks, and filled by `report`.
 */
declare const artifact: {
  file(id: string, path: string, opts?: ArtifactFileOptions): Promise<ArtifactRef>;
  markdown(id: string, content: string, opts?: ArtifactOptions): Promise<ArtifactRef>;
  chart(id: string, spec: ChartSpec): void;
  table(id: string, spec: TableSpec): void;
  metrics(id: string, spec: MetricsSpec): void;
  board(id: string, spec: BoardSpec): void;
};
