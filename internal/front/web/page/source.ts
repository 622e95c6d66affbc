// Where the replies come from: the server, or the document itself.

import type {
  ChangedFile,
  Changes,
  Conversation,
  Gets,
  Posts,
  Preview,
  Problem,
  Role,
  Script,
  Stored,
  Update,
} from "./types.ts";

const storedText = document.getElementById("stored")?.textContent;

/** Set in an exported page, which can change nothing. */
export const stored: Stored | undefined = storedText ? JSON.parse(storedText) : undefined;

export type Query = Record<string, string | number | undefined>;

export function queryText(query: Query): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value)
    .map(([name, value]) => [name, String(value)]);
  return pairs.length ? "?" + new URLSearchParams(pairs) : "";
}

/** The server cannot be reached, or no longer takes the token. */
export class Unreachable extends Error {}

const lost =
  "The connection is lost, so this may be out of date. It comes back by itself once glmflow ui runs again. Your runs do not need it.";

/** Tells the frame of the page why the server cannot be reached, or with "" that it can. */
const reportOutage = (cause: string): boolean => dispatchEvent(new CustomEvent("outage", { detail: cause }));

/** The parameters named run and goal go into the path, and the others after it. */
async function request(path: string, { run, goal, ...query }: Query, options: RequestInit): Promise<Response> {
  const address = "/api/" + path.replace(/\{\w+\}/, encodeURIComponent(run ?? goal ?? "")) + queryText(query);
  const headers = { Authorization: "Bearer " + new URLSearchParams(location.search).get("token") };
  const response = await fetch(address, { headers, ...options }).catch(() => undefined);
  if (!response || response.status === 401) {
    const cause = response ? await response.text() : lost;
    reportOutage(cause);
    throw new Unreachable(
      response || !options.body ? cause : "The server did not answer, so this may not have been done.",
    );
  }
  reportOutage("");
  if (response.ok) return response;
  if (response.headers.get("Content-Type") !== "application/json") throw new Error(await response.text());
  const refusal: { error: Problem } = await response.json();
  throw new Error(refusal.error.message);
}

const read = (path: string, query: Query): Promise<Response> =>
  request(path, query, { signal: AbortSignal.timeout(60_000) });

export async function get<Path extends keyof Gets>(path: Path, query: Query = {}): Promise<Gets[Path]> {
  return (await read(path, query)).json();
}

export async function post<Path extends keyof Posts>(
  path: Path,
  query: Query,
  body: Posts[Path]["body"],
): Promise<Posts[Path]["reply"]> {
  return (await request(path, query, { method: "POST", body: JSON.stringify(body) })).json();
}

function kept<T>(place: Record<string, T> | null, id: string): T {
  if (!place || !Object.hasOwn(place, id)) throw new Error("This had no room in the file. glmflow ui shows it.");
  return place[id] as T;
}

/** What an exported page can show of a run too. */
interface Source {
  update(run: string, since: number): Promise<Update>;
  script(run: string): Promise<Script>;
  changes(run: string): Promise<Changes>;
  branch(run: string, name: string): Promise<ChangedFile[] | null>;
  node(run: string, id: string, from: number): Promise<Conversation>;
  role(run: string, id: string): Promise<Role>;
  artifact(run: string, id: string): Promise<Preview>;
  download(run: string, id: string): Promise<BlobPart>;
}

const server: Source = {
  update: (run, since) => get("runs/{run}", { run, since }),
  script: (run) => get("runs/{run}/script", { run }),
  changes: (run) => get("runs/{run}/changes", { run }),
  branch: (run, name) => get("runs/{run}/branch", { run, name }),
  node: (run, id, from) => get("runs/{run}/node", { run, id, from }),
  role: (run, id) => get("runs/{run}/role", { run, id }),
  artifact: (run, id) => get("runs/{run}/artifact", { run, id }),
  download: async (run, id) => (await read("runs/{run}/download", { run, id })).arrayBuffer(),
};

const fromFile = (file: Stored): Source => ({
  update: async (_, since) => file.updates!.find((update) => update.next > since)!,
  script: async () => file.script,
  changes: async () => file.changes,
  branch: async (_, name) => kept(file.branches, name),
  node: async (_, id) => kept(file.nodes, id),
  role: async (_, id) => kept(file.roles, id),
  artifact: async (_, id) => kept(file.artifacts, id),
  download: async (_, id) => Uint8Array.from(atob(kept(file.downloads, id) ?? ""), (c) => c.charCodeAt(0)),
});

export const source: Source = stored ? fromFile(stored) : server;
