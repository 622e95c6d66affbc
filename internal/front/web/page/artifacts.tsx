// A run's outputs, drawn.

import { Chart } from "./chart.tsx";
import { Fragment, h, type Child, type Tree } from "./dom.ts";
import { count, number } from "./format.ts";
import type { Run } from "./model.ts";
import { Card, Code, Empty, Notice, paged, Scroller, Stat, whenLoaded } from "./parts.tsx";
import { source } from "./source.ts";
import { act, actionOf, use } from "./state.ts";
import type { Artifact, Cell, Column, Drawing, Markup, Preview } from "./types.ts";

export function Artifacts({ run }: { run: Run }): Tree {
  const artifacts = (run.summary.artifacts ?? []).toSorted((a, b) => Number(b.primary ?? false) - Number(a.primary ?? false));
  if (!artifacts.length) return <Card><Empty>The script has published no artifact{run.live && " yet"}.</Empty></Card>;
  return <>{artifacts.map((artifact) => <ArtifactCard key={artifact.id} run={run} artifact={artifact} />)}</>;
}

function save(name: string, content: BlobPart): void {
  // With any other type, a browser could open it as a part of this page.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function ArtifactCard({ run, artifact }: { run: Run; artifact: Artifact }): Tree {
  const key = `artifact ${run.id} ${artifact.id}`, { error } = actionOf(key);
  const loaded = use(key, `${artifact.version} ${run.whole && run.update.fed[artifact.id]}`, async () => {
    const preview = await source.artifact(run.id, artifact.id);
    return { ...preview, fixed: preview.drawing ? null : fixed(artifact, preview) };
  });
  const download = (): Promise<void> => act(key, async () => save(loaded.value!.fileName, await source.download(run.id, artifact.id)));
  return <Card title={artifact.title || artifact.id} class={`artifact ${artifact.kind}`} aside={<>
    {artifact.version > 1 && `version ${artifact.version} `}
    {loaded.value && <button onclick={download} aria-label={`Download ${loaded.value.fileName}`}>{loaded.value.drawing ? "Download CSV" : "Download"}</button>}
  </>}>
    {artifact.description && <p class="muted">{artifact.description}</p>}
    {error && <Notice look="failed">{error}</Notice>}
    {whenLoaded(loaded, ({ drawing, fixed }) => !drawing ? fixed : !drawing.total ? <Empty>No report has filled it{run.live && " yet"}.</Empty> : <>
      {artifact.kind === "chart" ? <Chart drawing={drawing} /> : artifact.kind === "table" ? <Table id={artifact.id} drawing={drawing} /> :
        artifact.kind === "board" ? <Board drawing={drawing} /> : <Metrics drawing={drawing} />}
      {drawing.total > drawing.rows.length && <p class="muted">This shows {number(drawing.rows.length)} of {count(drawing.total, "item")}. The CSV has all.</p>}
    </>)}
  </Card>;
}

/** Draws what reports do not fill. */
function fixed(artifact: Artifact, preview: Preview): Tree {
  if (preview.markdown) return <div class="prose">{markup(preview.markdown)}</div>;
  if (preview.image) return <img class="picture" src={preview.image} alt={artifact.title} />;
  if (preview.text) return <Code>{preview.text}</Code>;
  if (!preview.document) return <Empty>{preview.fileName}, {count(preview.bytes, "byte")}, has no preview.</Empty>;
  return <div>
    <iframe sandbox="" title={artifact.title} srcdoc={preview.document} />
    <p class="muted">The frame holds a file of the run. Its scripts, forms and links are off.</p>
  </div>;
}

const markup = (piece: Markup): Child => piece.tag ? h(piece.tag, piece.attributes ?? null, piece.text, piece.children?.map(markup)) : piece.text;

export const nameOf = (column: Column): string => column.label ?? column.field;
export const headingOf = (column: Column): string => nameOf(column) + (column.unit ? ` (${column.unit})` : "");

/** A number of up to four digits may be a year or a line, and gets no comma. */
export const textOf = (cell: Cell | undefined): string => typeof cell !== "number" ? cell ?? "" : Number.isInteger(cell) && Math.abs(cell) < 10_000 ? String(cell) : number(cell);

function Table({ id, drawing: { columns, rows } }: { id: string; drawing: Drawing }): Tree {
  const [shown, pager] = paged(rows, 50, "page-" + id);
  const sides = columns.map((_, i) => rows.every((row) => typeof row[i] !== "string") && "right");
  return <div>
    <Scroller label="The table"><table class="list">
      <thead><tr>{columns.map((column, i) => <th class={sides[i]}>{headingOf(column)}</th>)}</tr></thead>
      <tbody>{shown.map((row) => <tr>{row.map((cell, i) => <td class={sides[i] || "text"}>{textOf(cell)}</td>)}</tr>)}</tbody>
    </table></Scroller>
    {pager}
  </div>;
}

const Metrics = ({ drawing: { columns, rows } }: { drawing: Drawing }): Tree =>
  <div class="stats">{columns.map((column, i) => <Stat name={nameOf(column)} value={textOf(rows[0]![i]) || "–"} note={column.unit} />)}</div>;

function Board({ drawing: { columns, rows, lanes = [] } }: { drawing: Drawing }): Tree {
  const most = 100, cards = lanes.map((): Cell[][] => []), other: Cell[][] = [];
  for (const row of rows) (cards[lanes.indexOf(String(row[0]))] ?? other).push(row);
  const lane = (name: string, held: Cell[][]): Tree => <div>
    <h3>{name} <span class="badge">{number(held.length)}</span></h3>
    {held.slice(0, most).map((row) => <article>
      <strong>{textOf(row[1])}</strong>
      {held === other && <small>{textOf(row[0])}</small>}
      {columns.slice(2).map((column, i) => row[i + 2] !== null && <small>{nameOf(column)}: {textOf(row[i + 2])} {column.unit}</small>)}
    </article>)}
    {held.length > most && <small>and {number(held.length - most)} more</small>}
  </div>;
  return <Scroller label="The board"><div class="lanes">{lanes.map((name, i) => lane(name, cards[i]!))}{other.length > 0 && lane("other", other)}</div></Scroller>;
}
