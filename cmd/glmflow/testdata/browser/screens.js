// Follows one run and one goal through every screen.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { counted, finish, glmflow, go, look, page, press, see, serve, site, tab } from "./harness.js";

let { server, url } = site;

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(`Download ${name}`)]);
  assert.equal(file.suggestedFilename(), name);
  return readFileSync(await file.path(), "utf8");
}

async function inspectArtifacts() {
  await tab("artifacts");
  await see("<script>alert(1)</script>", ".prose");
  await see("权限", ".table");
  await counted(".board article", 6);
  await see("Handlers", ".metrics");
  await page.frameLocator("iframe").getByText("A page of the run").waitFor();
  await page.waitForFunction(() => document.querySelector("img.picture")?.naturalWidth === 240);
  assert.deepEqual(await page.locator(".prose a").evaluateAll((links) => links.map((a) => a.protocol)), ["https:"]);
  assert.equal(await page.frameLocator("iframe").locator("#state").textContent(), "quiet");
  const rows = (await download("findings.csv")).split("\r\n");
  assert.equal(rows[0], "\ufeffFile,Line,Problem");
  assert.ok(rows.includes("handlers/admin.go,3,'=1+1 权限"), rows.join("\n"));
  assert.equal(await download("page.html"), readFileSync("page.html", "utf8"));
}

await see("There is no run yet");
await look("empty");

// Two of the six reviewers are held up until the file "gate" exists.
const { runId } = glmflow("run", "audit.ts", "--detach", "--max-cost", "5", "--concurrency", "4");
await page.getByRole("link", { name: "audit.ts" }).click();
await see("4 of 6", ".box.running");
await look("live");
await press("Stop");
await see("stopped: user", "h1");
await look("stopped");
await press("Resume");
await see("running", "h1");
await tab("artifacts");
await counted(".chart rect", 4);
writeFileSync(process.env.HOME + "/gate", "");
await counted(".chart rect", 6);

// What is typed outlasts a lost connection.
await page.getByLabel("Your answer").fill("require");
await tab("overview");
await look("question");
server.kill("SIGKILL");
await see("The connection is lost");
await look("lost");
({ server } = await serve(url.port));
await counted(".outage p", 0);
await page.getByLabel("Your answer").press("End");
await page.keyboard.type("Login\n");
await see("completed", "h1");
await see('"guard": "requireLogin"');
await look("overview");
await inspectArtifacts();
await look("artifacts");

await tab("timeline");
await counted(".parallel .restart", 1);
await see("at most 4");
await look("timeline");
await tab("script");
await look("script");
await page.getByRole("link", { name: "ask × 6" }).click();
await counted("a.lane", 6);
await tab("roles");
await look("roles");
await page.getByRole("link", { name: "fixer" }).click();
await counted(".turn.user", 2);
await see("+\trequireLogin(r)", ".call .added");
await look("conversation");
await tab("changes");
await see("2 changed files");
await see("requireLogin(r)", ".patch .added");
await look("changes");
await tab("spend");
await see("reviewer-admin");
await look("spend");
await tab("log");
await see("admin.go: ", ".entries"); // A key does nothing until the tab is drawn.
await page.keyboard.press("/");
await page.keyboard.type("admin.go: ");
await counted(".entries > div", 1);
await page.locator("#search").fill("");
await look("log");

writeFileSync("edit.ts", 'await files.read("report.md"); await agent("fixer").ask("Fix handlers/users.go with check"); throw new Error("<b>late</b>");');
await go("/runs/" + glmflow("run", "edit.ts", "--confirm", "--detach").runId);
await see("needs your approval");
await look("approval");
await press("yes");
await see("<b>late</b>", ".notice.failed");
await look("errored");
await press("Try again");
await see("follows");
await see("errored", "h1");
await tab("timeline");
await counted(".point.reused", 2);
await look("reuse");

await go("/runs/nonesuch");
await see("no such run");
await look("missing");
await go("/runs");
await counted("tbody tr", 3);
await look("runs");
await page.getByLabel("Status").selectOption("completed");
await counted("tbody tr", 1);

const { goalId } = glmflow("goal", "start", "Guard the orders twice", "--check", "test $(grep -c guard handlers/orders.go) -ge 2", "--max-rounds", "1", "--detach");
await page.getByRole("link", { name: "goals" }).click();
await see("budget limited", "tbody");
await look("goals");
await page.getByRole("link", { name: "Guard the orders twice" }).click();
await page.getByLabel("Rounds").fill("3");
await look("goal-limited");
await press("Resume");
await see("complete", "h1");
await counted(".card h2 .pill.completed", 1);
await look("goal");
assert.equal(glmflow("goal", "show", goalId).rounds, 2);

writeFileSync("inner.ts", '\n\nawait files.read("report.md");');
writeFileSync("odd.ts", `artifact.chart("c", { scale: "log", x: { field: "x" }, y: { field: "y" } });
  artifact.chart("wide", { x: { field: "x" }, y: { field: "at" } });
  artifact.table("t", { columns: [{ field: "name" }, { field: "share" }] });
  [0, "n/a", 1, 10].forEach((y, x) => { report({ x, y }, "c"); report({ x, at: 1.7e12 + x }, "wide"); });
  report({ name: "x".repeat(900), share: 0.99996 }, "t");
  await workflow("inner.ts");
  for (const text of ["a", "a", "b", "c", "d", "e", "f"]) void future(async () => { throw new Error("lost " + text); });
  return [await human.ask<"red" | "42">("Which?"), await human.ask<{ n: number }>("How many?"), ...Array(9000).fill("many"), "last"];`);
await go("/runs/" + glmflow("run", "odd.ts", "--detach").runId);
await press("42");
await see("{ n: number }", ".question");
await page.getByLabel("Your answer").fill('{"n": 1}');
await press("Answer");
await see('"42"', "main .card");
await see("lost f", ".notice");
assert.equal(await page.getByText("lost a").count(), 1);
assert.ok(!await page.getByText('"last"').isVisible());
await page.getByText("The rest").click();
await see('"last"');
await page.locator(".box.completed", { hasText: "workflow" }).click();
await page.getByRole("link", { name: "line 3" }).click();
await see("files.read", ".marked");
await tab("artifacts");
await see("Not drawn: 2 values");
await see("0.99996", ".table");
await look("odd");
assert.ok(await page.locator(".table .scroller").evaluate((table) => table.scrollWidth <= table.clientWidth), "a long word hides a column");
const ticks = await page.locator(".plot").last().locator(".y").allTextContents();
assert.equal(new Set(ticks).size, ticks.length);
assert.ok(await page.locator(".plot .y").evaluateAll((all) => all.every((y) => y.getBoundingClientRect().left >= y.closest(".card").getBoundingClientRect().left)));

// The time is that from asking for the page until its first nodes show, on a server that has yet to read the run.
writeFileSync("many.ts", 'for (let i = 0; i < Number(args.n); i += 50) await Promise.all(Array.from({ length: 50 }, () => files.read("report.md")));');
for (const n of [100, 10_000]) {
  const many = glmflow("run", "many.ts", "--arg", `n=${n}`).runId;
  await page.goto("about:blank");
  await page.goto(`${url.href}#/runs/${many}/timeline`);
  const shown = await page.waitForFunction(() => document.querySelectorAll("a.lane").length === 100 && performance.now());
  const whole = await page.waitForFunction((n) => document.querySelector(".stat strong").textContent.replaceAll(",", "") === `${n} of ${n}` && performance.now(), n);
  console.log(`${n} nodes: shown after ${Math.round(await shown.jsonValue())} ms, all read after ${Math.round(await whole.jsonValue())} ms`);
}
await page.getByRole("link", { name: "Last" }).click();
await see("9,901–10,000 of 10,000");
await counted("a.lane", 100);

await press("Switch between light and dark");
await page.reload();
assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");

server.kill();
await page.goto("file://" + glmflow("show", runId, "--html", "-o", process.env.HOME + "/run.html").path);
await inspectArtifacts();
await tab("roles");
await page.getByRole("link", { name: "fixer" }).click();
await see("+\trequireLogin(r)", ".call .added");
await tab("overview");
await look("exported");

await finish();
