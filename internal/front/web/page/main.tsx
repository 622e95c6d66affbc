// The frame of the page, and which screen the address names.

import { Fragment, h, patch, type Tree } from "./dom.ts";
import { date } from "./format.ts";
import { GoalPage } from "./goal.tsx";
import { GoalList, RunList } from "./lists.tsx";
import { RunPage } from "./run.tsx";
import { outage, stored } from "./source.ts";
import { link, route, start } from "./state.ts";

const root = document.documentElement;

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
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  rememberedTheme(root.dataset.theme = dark ? "light" : "dark");
}

function Screen(): Tree {
  const [kind, id, tab] = route().path;
  if (stored) return <RunPage id={stored.updates[0]!.summary.runId} tab={tab} />;
  if (kind === "goals") return id ? <GoalPage id={id} /> : <GoalList />;
  return id ? <RunPage id={id} tab={tab} /> : <RunList />;
}

function Page(): Tree {
  const [kind = "runs", id] = route().path;
  return <>
    <header class="top"><nav aria-label="Main">
      <strong>glmflow</strong>
      {stored ? <span class="muted">A copy of a run, as of {date(stored.updates.at(-1)!.summary.updatedAt)}</span> :
        ["runs", "goals"].map((name) => <a href={link(name)} aria-current={name === kind && "page"}>{name}</a>)}
      <button class="theme" onclick={switchTheme} aria-label="Switch between light and dark" title="Switch between light and dark">◐</button>
    </nav></header>
    <div class="outage" role="alert">{outage && <p>{outage}</p>}</div>
    <main key={stored ? "" : `${kind} ${id}`} class="stack" tabindex="-1"><Screen /></main>
  </>;
}

let shown = "", marked: Element | null = null;

function draw(): void {
  patch(document.getElementById("app")!, Page().children);
  // On another screen, the keyboard starts from its top unless it is in the tabs.
  const screen = route().path.join("/") + (route().query.id ?? route().query.role ?? "");
  if (shown && screen !== shown && document.activeElement === document.body) {
    document.querySelector("main")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  const line = document.querySelector(".marked");
  if (line !== marked) line?.scrollIntoView({ block: "center" });
  [shown, marked] = [screen || "/", line];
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
start(draw, !stored);
