// Where the replies come from: the server, or the document itself.

import type { Changes, Conversation, Preview, Script, Stored, Update } from "./types.ts";

const storedText = document.getElementById("stored")?.textContent;

/** Set in an exported page, which can change nothing. */
export const stored: Stored | undefined = storedText ? JSON.parse(storedText) : undefined;

export type Query = Record<string, string | number | undefined>;

export function queryText(query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return pairs.length ? "?" + new URLSearchParams(pairs) : "";
}

/** Why the server cannot be reached, or "". */
export let outage = "";

export class Unreachable extends Error {}

async function request(path: string, body?: object): Promise<Response> {
  let response: Response;
  try {
    response = await fetch("/api/" + path, {
      headers: { Authorization: "Bearer " + new URLSearchParams(location.search).get("token") },
      signal: AbortSignal.timeout(60_000), ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  } catch {
    throw new Unreachable(outage = "The connection is lost, so this may be out of date. It comes back by itself once glmflow ui runs again. Your runs do not need it.");
  }
  if (response.status === 401) throw new Unreachable(outage = await response.text());
  outage = "";
  if (response.ok) return response;
  const json = response.headers.get("Content-Type") === "application/json";
  throw new Error(json ? (await response.json()).error.message : await response.text());
}

export const get = async <T,>(path: string, query: Query = {}): Promise<T> => (await request(path + queryText(query))).json();
export const post = async <T,>(path: string, body: object = {}): Promise<T> => (await request(path, body)).json();

function kept<T>(place: Record<string, T>, id: string): T {
  if (!Object.hasOwn(place, id)) throw new Error("This had no room in the file. glmflow ui shows it.");
  return place[id] as T;
}

const of = (run: string): string => "runs/" + encodeURIComponent(run);

export const source = {
  update: async (run: string, since: number): Promise<Update> =>
    stored ? stored.updates.find((update) => update.next > since) ?? { ...stored.updates.at(-1)!, rows: [], entries: [] } : get(of(run), { since }),
  script: async (run: string): Promise<Script> => stored ? stored.script : get(of(run) + "/script"),
  changes: async (run: string): Promise<Changes> => stored ? stored.changes : get(of(run) + "/changes"),
  node: async (run: string, id: string, from: number): Promise<Conversation> => stored ? kept(stored.nodes, id) : get(of(run) + "/node", { id, from }),
  artifact: async (run: string, id: string): Promise<Preview> => stored ? kept(stored.artifacts, id) : get(of(run) + "/artifact", { id }),
  download: async (run: string, id: string): Promise<BlobPart> =>
    stored ? Uint8Array.from(atob(kept(stored.downloads, id) ?? ""), (c) => c.charCodeAt(0)) : (await request(of(run) + "/download" + queryText({ id }))).arrayBuffer(),
};
