// The frame of the page, and which screen the address names.

import { h, render, type VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { link, route, useAddress } from "./address.ts";
import { date, number } from "./format.ts";
import { GoalPage } from "./goal.tsx";
import { OpenQuestions, useLoaded } from "./hooks.ts";
import { GoalList, RunList } from "./lists.tsx";
import { Notice } from "./parts.tsx";
import { RunPage } from "./run.tsx";
import { get, stored } from "./source.ts";
import { cleanAllText } from "./text.ts";
import { WaitingPage } from "./waits.tsx";

const root = document.documentElement;
const exported = stored?.updates?.at(-1)?.summary;

/** A file, or a strict browser, may have no storage. */
function rememberedTheme(theme?: string): string | null {
  try {
    if (theme) localStorage.setItem("glmflow-theme", theme);
    return localStorage.getItem("glmflow-theme");
  } catch {
    return null;
  }
}

function switchTheme(): void {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  rememberedTheme(root.dataset.theme);
}

function Screen({ path: [kind, id, tab] }: { path: string[] }): VNode {
  // A screen that cannot be drawn must not go on showing an old state.
  const [fault] = useErrorBoundary(reportError);
  if (fault)
    return (
      <Notice look="failed">
        This screen cannot be drawn ({String(fault)}). Load the page again, or use glmflow show.
      </Notice>
    );
  if (exported) return <RunPage id={exported.runId} tab={tab} />;
  if (kind === "waiting") return <WaitingPage />;
  if (kind === "goals") return id ? <GoalPage id={id} /> : <GoalList />;
  return id ? <RunPage id={id} tab={tab} /> : <RunList />;
}

function Outage(): VNode {
  const [cause, setCause] = useState("");
  useLayoutEffect(() => addEventListener("outage", (event) => setCause((event as CustomEvent<string>).detail)), []);
  return (
    <div class="outage" role="alert">
      {cause && <p>{cause}</p>}
    </div>
  );
}

function Page(): VNode {
  useAddress();
  const { path } = route();
  const [kind = "runs", id] = path;
  const questions = useLoaded(async () => (stored ? 0 : get("waiting/count")), { every: () => 2 }).value ?? 0;
  return (
    <OpenQuestions.Provider value={questions}>
      <header class="top">
        <nav aria-label="Main">
          <strong>glmflow</strong>
          {exported ? (
            <span class="muted">A copy of a run, as of {date(exported.updatedAt)}</span>
          ) : (
            ["runs", "goals", "waiting"].map((name) => (
              <a href={link(name)} aria-current={name === kind ? "page" : undefined}>
                {name}
                {name === "waiting" && questions > 0 && <span class="badge urgent">{number(questions)}</span>}
              </a>
            ))
          )}
          <button
            class="theme"
            onClick={switchTheme}
            aria-label="Switch between light and dark"
            title="Switch between light and dark"
          >
            ◐
          </button>
        </nav>
      </header>
      <Outage />
      <main class="stack" tabIndex={-1}>
        <Screen key={exported ? "" : `${kind} ${id}`} path={path} />
      </main>
    </OpenQuestions.Provider>
  );
}

addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !(event.target as Element).matches("input, textarea")) {
    event.preventDefault();
    search.focus();
  }
});

const theme = rememberedTheme();
if (theme) root.dataset.theme = theme;
cleanAllText();
render(<Page />, document.getElementById("app")!);
