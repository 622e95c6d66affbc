// A run's outputs, drawn.

import { Fragment, h, type ComponentChildren, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Chart } from "./chart.tsx";
import { count, number } from "./format.ts";
import { useAction, useLoaded } from "./hooks.ts";
import type { Run } from "./model.ts";
import { Card, Code, Empty, ErrorText, whenLoaded } from "./parts.tsx";
import { Board, Metrics, Table } from "./presets.tsx";
import { source } from "./source.ts";
import type { Artifact, Drawing, Markup, Preview } from "./types.ts";

export function Artifacts({ run }: { run: Run }): VNode {
  const artifacts = (run.summary.artifacts ?? []).toSorted(
    (a, b) => Number(b.primary ?? false) - Number(a.primary ?? false),
  );
  if (!artifacts.length)
    return (
      <Card>
        <Empty>The script has published no artifact{run.live && " yet"}.</Empty>
      </Card>
    );
  return (
    <>
      {artifacts.map((artifact) => (
        <ArtifactCard key={artifact.id} run={run} artifact={artifact} />
      ))}
    </>
  );
}

function save(name: string, content: BlobPart): void {
  // With any other type, a browser could open it as a part of this page.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function ArtifactCard({ run, artifact }: { run: Run; artifact: Artifact }): VNode {
  const revision = `${artifact.version} ${run.whole && run.update.fed?.[artifact.id]}`;
  const loaded = useLoaded(() => source.artifact(run.id, artifact.id), { revision });
  const preview = loaded.value;
  const download = useAction();
  const aside = (
    <>
      {artifact.version > 1 && `version ${artifact.version} `}
      {preview && (
        <button
          aria-label={`Download ${preview.fileName}`}
          onClick={() => download.run(async () => save(preview.fileName, await source.download(run.id, artifact.id)))}
        >
          {preview.drawing ? "Download CSV" : "Download"}
        </button>
      )}
    </>
  );
  // It may be large, and the run is drawn again twice a second.
  const content = useMemo(
    () =>
      preview &&
      (preview.drawing ? (
        <Preset artifact={artifact} drawing={preview.drawing} isLive={run.live} />
      ) : (
        <Content artifact={artifact} preview={preview} />
      )),
    [preview, run.live, preview?.drawing && location.hash],
  );
  return (
    <Card title={artifact.title || artifact.id} class={`artifact ${artifact.kind}`} aside={aside}>
      {artifact.description && <p class="muted">{artifact.description}</p>}
      <ErrorText action={download} />
      {whenLoaded(loaded, () => content)}
    </Card>
  );
}

/** Draws what reports fill. */
function Preset({
  artifact: { id, kind },
  drawing,
  isLive,
}: {
  artifact: Artifact;
  drawing: Drawing;
  isLive: boolean;
}): VNode {
  if (!drawing.total) return <Empty>No report has filled it{isLive && " yet"}.</Empty>;
  const drawn = drawing.rows?.length ?? 0;
  return (
    <>
      {kind === "chart" && <Chart drawing={drawing} />}
      {kind === "table" && <Table id={id} drawing={drawing} />}
      {kind === "board" && <Board drawing={drawing} />}
      {kind === "metrics" && <Metrics drawing={drawing} />}
      {drawing.total > drawn && (
        <p class="muted">
          This shows {number(drawn)} of {count(drawing.total, "item")}
          {kind === "chart" && ", with the lowest and the highest of each stretch"}. The CSV has all.
        </p>
      )}
    </>
  );
}

/** Draws a document or a file. */
function Content({ artifact, preview }: { artifact: Artifact; preview: Preview }): VNode {
  if (preview.markdown) return <div class="prose">{markup(preview.markdown)}</div>;
  if (preview.image) return <img class="picture" src={preview.image} alt={artifact.title} />;
  if (preview.text) return <Code text={preview.text} />;
  if (!preview.document)
    return (
      <Empty>
        {preview.fileName}, {count(preview.bytes, "byte")}, has no preview.
      </Empty>
    );
  return (
    <div>
      <iframe sandbox="" title={artifact.title} srcdoc={preview.document} />
      <p class="muted">The frame holds a file of the run. Its scripts, forms and links are off.</p>
    </div>
  );
}

/** The server has chosen the tags and attributes, from a fixed set. */
function markup({ tag, attributes, text, children }: Markup): ComponentChildren {
  return tag ? h(tag, attributes ?? null, text, children?.map(markup)) : text;
}
