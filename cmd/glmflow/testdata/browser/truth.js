// Compares what the page says of time, failures, counts, files and limits with what has happened.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { counted, finish, glmflow, go, look, model, page, press, run, see, tab } from "./harness.js";

const seconds = (text) => Number(/([\d.]+) s\b/.exec(text)?.[1] ?? 0) + 60 * Number(/(\d+) min/.exec(text)?.[1] ?? 0);
let isKilled = false;
model.reply = ({ prompt, turn }) => {
  if (prompt.includes("SLOW")) return isKilled ? { text: "done" } : new Promise(() => {});
  if (prompt.includes("BUSY")) return { status: 503, headers: { "Retry-After": "30" } };
  if (prompt.includes("SHAKY")) return { call: ["submit_result", turn < 2 ? { result: { n: "x" } } : { result: { n: 1 } }] };
  if (prompt.includes("APART") && !turn) return { call: ["write_file", { path: "apart.txt", content: "made apart\n" }] };
  return { text: "done" };
};

// This ask waits for its model while the other runs are looked at.
const slow = await run("slow.ts", 'await Promise.all([agent("slow").ask("SLOW"), human.ask("Well?")]);', "--detach");
const slowBegan = Date.now();

writeFileSync("child.ts", 'await files.read("child.ts"); throw new Error("the child gave up");');
const states = await run("states.ts", `await workflow("child.ts").catch(() => {});
  await world.run("sh", ["-c", "exit 1"]);
  await agent("shaky").ask<{ n: number }>("SHAKY");
  await agent("busy", { model: "busy" }).ask("BUSY");`, "--detach");
await go("/runs/" + states.runId);
await see("the child gave up", ".notice.failed");
await see("threw", ".box.failed");
await see("exit 1", ".box.nonzero");
await see("BUSY", ".box.waiting");
await see("2 rejected results", ".box");
await look("states");
await tab("timeline");
await see("2 rejected results", ".lane");
await counted(".span.nonzero, .point.nonzero", 1);
await counted(".lane .dot.running", 0);
await press("Stop");
await see("stopped", "h1");
await go("/runs?text=states.ts");
await see("1 workflow threw", "tbody .problem");

const many = await run("many.ts", `artifact.board("b", { key: "id", status: "state", columns: ["ok", "failed"] });
  artifact.chart("c", { x: { field: "x" }, y: { field: "y" } });
  for (let i = 0; i < 2600; i++) report({ id: i, state: i < 2500 ? "ok" : "failed" }, "b");
  for (let x = 0; x < 6000; x++) report({ x, y: x === 3001 ? 900 : 1 }, "c");`);
await go(`/runs/${many.runId}/artifacts`);
await see("failed 100", ".board");
await see("ok 2,500", ".board");
await see("1000", ".plot");

execSync("git add . && git commit -qm start");
const changes = await run("changes.ts", `await world.run("sh", ["-c", "seq 250000 > a.lock; echo 最后 > 结论.txt; echo mine > z.txt"]);
  await agent("apart", { isolation: "worktree" }).ask("APART");`);
await go(`/runs/${changes.runId}/changes`);
await see(changes.branches[0].branch, ".notice code");
await see("+最后", ".files .added");
await see("+made apart", ".files .added");
await look("changes-unmerged");
await page.locator("summary", { hasText: "a.lock" }).first().click();
await see("This patch is cut here");
writeFileSync("z.txt", "edited since");
await press("Undo");
await press("Take the changes back");
await see("2 files put back, and 1 left alone");
await see("This run was undone");
assert.deepEqual([existsSync("a.lock"), readFileSync("z.txt", "utf8")], [false, "edited since"]);
await press("Redo");
await press("Bring the changes back");
await page.getByText("This run was undone").waitFor({ state: "detached" });
assert.ok(existsSync("a.lock"));

const limited = await run("limited.ts", 'for (const name of ["a", "b"]) await agent(name).ask("Go");', "--max-asks", "1");
await go("/runs/" + limited.runId);
await see(/Asks\s*1\s*of 1/, ".stats");
await see("Raise a limit first");
await press("Resume");
await see(/asks/, ".resume .problem");
await look("limited");
await page.getByLabel("Asks").fill("2");
await press("Resume");
await see("completed", "h1");

// A kill may lose 10 s, and the stop after it counts for nothing.
await sleep(slowBegan + 16_000 - Date.now());
await go("/runs?text=slow.ts");
await counted("tbody tr", 1);
assert.ok(seconds(await page.locator("tbody tr").innerText()) >= 15, "a live run's time stands still in the list");
process.kill(Number(/process (\d+)/.exec(readFileSync(`${process.env.GLMFLOW_HOME}/logs/${slow.runId}.log`, "utf8"))[1]), "SIGKILL");
const ranFor = (Date.now() - Date.parse(slow.createdAt)) / 1000;
isKilled = true;
await go(`/runs/${slow.runId}/timeline`);
await see("stopped: interrupted", "h1");
await page.getByLabel("Your answer").fill("well");
await press("Answer");
await sleep(4000);
const resumedAt = Date.now();
await press("Resume");
await see("completed", "h1");
const atMost = ranFor + (Date.now() - resumedAt) / 1000 + 0.5;
await counted(".parallel .restart", 1);
const times = (await page.locator("a.lane .label").allTextContents()).map(seconds);
assert.ok(times.length === 2 && times.every((time) => time >= ranFor - 10 && time <= atMost), `${times} after ${ranFor} s`);
assert.ok(await page.locator(".axis .tick").count() >= 3);
await look("killed");

await finish();
