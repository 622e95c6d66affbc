// Reads Chinese, spend and long lists, and steers a role.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { counted, finish, glmflow, go, look, model, page, press, run, see, tab } from "./harness.js";

writeFileSync(`${process.env.GLMFLOW_HOME}/config.toml`, `[providers.custom.prices]
dear = { input = 100, output = 100 }
cheap = { input = 0.1, output = 0.1 }`);
model.reply = ({ prompt }) => {
  if (prompt.includes("TYPED")) return { call: ["submit_result", '{"result":{"verdict":"\\u53ef\\u4ee5"}}'] };
  return { text: "a\u202eb \x1b[31mred <img src=x onerror=alert(1)>", tokens: 50_000, cached: 25_000 };
};
const sentence = "这个函数在写入之前没有检查调用者的权限";
const chinese = await run("中文 report.ts", `await agent("wordy", { model: "cheap" }).ask("Talk");
  await agent("free", { model: "unknown-model" }).ask("Talk");
  const typed = await agent("judge", { model: "dear", system: "You weigh the evidence." }).ask<{ verdict: string }>("TYPED");
  artifact.table("t", { columns: ["a", "b", "c", "d", "e"].map((field) => ({ field })) });
  report({ a: "${sentence}", b: "${sentence}", c: "${sentence}", d: "${sentence}", e: "${sentence}" }, "t");
  artifact.chart("c", { type: "bar", x: { field: "name" }, y: { field: "n" } });
  for (let n = 1; n <= 20; n++) report({ name: "模块" + n, n: n + 100 }, "c");
  await artifact.markdown("m", "**结论：**可以\\n\\n|一|二|三|四|五|\\n|-|-|-|-|-|\\n" + "|${sentence}".repeat(5) + "|");
  for (let i = 0; i < 80; i++) await files.glob("none" + i);
  return typed;`);
await go("/runs/" + chinese.runId);
await see('"verdict": "可以"');
await tab("artifacts");
await see("结论：", ".prose strong");
await counted(".plot .x", 20);
await see(/^117$/, ".plot .series");
await counted(".artifact td", 10);
await page.setViewportSize({ width: 375, height: 800 });
const widths = await page.locator(".artifact td").evaluateAll((cells) => cells.map((cell) => cell.clientWidth));
assert.ok(widths.every((width) => width > 100), String(widths));
await look("chinese");

await tab("spend");
await see("unknown-model", ".notice");
assert.deepEqual(await page.locator(".card", { hasText: "By role" }).locator("tbody a").allTextContents(), ["judge", "wordy", "free"]);
await see(/at least \$0\.1/, "tfoot");
await see("49% of input cached", ".stats");
await look("spend-unpriced");
await page.getByRole("link", { name: "judge" }).click();
await see("You weigh the evidence.", ".persona");
await see("dear", ".persona");
await see("可以", ".call summary");
assert.ok(!(await page.innerText("main")).includes("\\u5"));
await page.goBack();
await page.getByRole("link", { name: "wordy" }).click();
await see("a\\u202eb red <img src=x onerror=alert(1)>", ".turn.model");

await tab("timeline");
await page.locator("a.lane").nth(70).scrollIntoViewIfNeeded();
const position = await page.evaluate(() => scrollY);
await page.locator("a.lane").nth(70).click();
await see(/^glob none/, ".card .mono");
await page.goBack();
await page.waitForFunction((position) => position > 500 && scrollY === position, position);

await go("/runs");
const today = await page.evaluate((at) => new Date(at).toLocaleDateString("sv"), chinese.createdAt);
for (const text of ["report ", "REPORT　中文", `report ${today}`]) {
  await page.locator("#search").fill("nonesuch");
  await see("No run matches");
  await page.locator("#search").fill(text);
  await counted("tbody tr", 1);
}
await page.getByLabel("To", { exact: true }).fill("2020-01-01");
await see("No run matches");
await page.getByLabel("To", { exact: true }).fill(today);
await page.getByLabel("From", { exact: true }).fill(today);
await counted("tbody tr", 1);

// The reply shows while it is written. A message reaches the agent, and a skip ends its next ask.
let goOn = () => {};
model.reply = async ({ prompt, last, turn, stream }) => {
  if (prompt.includes("instead")) return { text: "rewound" };
  if (prompt.includes("FOREVER")) return new Promise(() => {});
  if (last.includes("use tabs")) return { text: "I will use tabs." };
  if (turn === 0) return { call: ["write_file", { path: "first.txt", content: "1" }] };
  if (turn === 1) return { call: ["write_file", { path: "second.txt", content: "2" }] };
  stream("So far, <b>so good</b>");
  await new Promise((resolve) => { goOn = resolve; });
  return { text: ", and done." };
};
const steered = await run("steered.ts", `const coder = agent("coder", "You write small files.");
  const first = await coder.ask("Write two files");
  return [first, first === "rewound" || await coder.ask("FOREVER").then(String, (error) => error.code)];`, "--detach");
await go(`/runs/${steered.runId}/roles`);
await page.getByRole("link", { name: "coder" }).click();
await see("So far, <b>so good</b>", ".draft");
await page.getByLabel("A message to coder").fill("use tabs");
await look("steering");
await page.keyboard.press("Enter");
await see("Delivered");
goOn();
await see("I will use tabs.", ".turn.model");
await see("FOREVER", ".turn.user");
await press("Skip");
await press("Skip this ask");
await see("completed", "h1");
assert.deepEqual(glmflow("show", steered.runId).result, ["I will use tabs.", "Skipped"]);

await page.getByRole("button", { name: "Rewind to turn 1" }).first().click();
await see("second.txt", ".rewind");
assert.ok(existsSync("second.txt"));
await page.getByLabel("What to tell the agent then").fill("stop instead");
await look("rewind");
await press("Rewind");
await see("follows");
await see("rewound", ".turn.model");
assert.deepEqual([existsSync("first.txt"), existsSync("second.txt")], [true, false]);

// What a rewind would put back is kept up to date, also when a later ask changes a file.
const mayWrite = new Promise((resolve) => { goOn = resolve; });
model.reply = async ({ prompt, turn }) => {
  if (!prompt.includes("LATER")) return { text: "ready" };
  await mayWrite;
  return turn === 1 ? { call: ["write_file", { path: "later.txt", content: "3" }] } : new Promise(() => {});
};
const busy = await run("busy.ts", 'const role = agent("busy"); await role.ask("Get ready"); await role.ask("LATER");', "--detach");
await go(`/runs/${busy.runId}/roles?role=actor%231@1`);
await see("ready", ".turn.model");
await see("LATER", ".turn.user");
await page.getByRole("button", { name: "Rewind to the start" }).first().click();
await see("No file has to be put back", ".rewind");
goOn();
await see("later.txt", ".rewind");

// An ask that is skipped while its run is stopped never reads its message, and the page stops promising either.
await press("Cancel");
await press("Stop");
await see("stopped", "h1");
await page.getByLabel("A message to busy").fill("too late");
await page.keyboard.press("Enter");
await see("will get the message");
await press("Skip");
await press("Skip this ask");
await see("will be skipped");
await press("Resume");
await see("It ended without reading 1 message");
assert.doesNotMatch(await page.innerText("main"), /will be skipped/);

await finish();
