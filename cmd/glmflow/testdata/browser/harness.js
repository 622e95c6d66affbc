// What the browser tests share: a server of the page, a browser with that page open, and a scripted model.
// SCREENSHOTS names a folder for pictures of each screen, and PATIENCE the seconds to wait for anything.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";

// Where the Go test has started no model, this one serves. A test sets model.reply.
export const model = {
  /** Gets { prompt, last, turn, stream }, and gives { text }, { call: [name, arguments] } or { status, headers }. */
  reply: () => ({ text: "done" }),
};
if (!process.env.GLMFLOW_BASE_URL) {
  const server = createServer(answer).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  Object.assign(process.env, { GLMFLOW_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`, GLMFLOW_MODEL: "glm-5.3" });
}

async function answer(request, response) {
  if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
  const { messages } = await json(request);
  const textOf = ({ content }) => (typeof content === "string" ? content : JSON.stringify(content));
  const send = (chunk) => {
    if (!response.headersSent) response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  const reply = await model.reply({
    prompt: messages.filter((message) => message.role === "user").map(textOf).join("\n"),
    last: textOf(messages.at(-1)),
    turn: messages.filter((message) => message.role === "assistant").length,
    stream: (content) => send({ choices: [{ delta: { content } }] }),
  });
  if (reply.status) return response.writeHead(reply.status, reply.headers).end('{"error":{"message":"overloaded"}}');
  const [name, given] = reply.call ?? [];
  const call = { index: 0, id: `call${messages.length}`, function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) } };
  send({ choices: [{ delta: { content: reply.text, tool_calls: name && [call] }, finish_reason: name ? "tool_calls" : "stop" }] });
  send({ choices: [], usage: { prompt_tokens: reply.tokens ?? 1000, completion_tokens: 10, prompt_tokens_details: { cached_tokens: reply.cached ?? 0 } } });
  response.end("data: [DONE]\n\n");
}

/** It holds up the scripted model, so it is for commands that end without one. */
export const glmflow = (...args) => JSON.parse(execFileSync("glmflow", [...args, "--json"], { stdio: ["ignore", "pipe", "ignore"] }));

/** Runs a script to its end, or with --detach starts it, and gives its summary. */
export function run(name, script, ...flags) {
  writeFileSync(name, script);
  return new Promise((resolve, reject) => execFile("glmflow", ["run", name, ...flags, "--json"], { maxBuffer: 1 << 26 }, (_, stdout) => {
    const summary = JSON.parse(stdout);
    return summary.runId ? resolve(summary) : reject(new Error(stdout));
  }).stdin.end());
}

export async function serve(port) {
  const server = spawn("glmflow", ["ui", "--port", port], { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => server.kill());
  const [line] = await once(server.stdout, "data");
  return { server, url: new URL(String(line).trim()) };
}

export const site = await serve("0");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
const context = await browser.newContext({ viewport: { width: 1200, height: 800 } });
const faults = [];
context.setDefaultTimeout(1000 * (Number(process.env.PATIENCE) || 120));
context.on("request", (request) => /^(data|blob|file):/.test(request.url()) || request.url().startsWith(site.url.origin) || faults.push(request.url()));

export async function openWindow(hash = "") {
  const window = await context.newPage();
  window.on("pageerror", (error) => faults.push(error.stack));
  window.on("dialog", (dialog) => { faults.push("a dialog opened"); void dialog.dismiss(); });
  await window.goto(`${site.url.href}#${hash}`);
  return window;
}

export const page = await openWindow();
process.once("uncaughtException", async (error) => {
  console.log(error, faults, (await page.innerText("body")).replace(/\n+/g, " | ").slice(0, 3000));
  process.exit(1);
});

/** Returns once the screen before has gone, so that nothing in that is taken for a part of the new one. */
export const go = (hash) => page.evaluate((hash) => new Promise((resolve) => {
  const before = location.hash;
  addEventListener("hashchange", () => setTimeout(resolve), { once: true });
  location.hash = hash;
  if (location.hash === before) resolve();
}), hash);
export const see = (text, selector = "body", window = page) => window.locator(selector).getByText(text).first().waitFor();
export const tab = (name) => page.locator(".tabs").getByRole("link", { name }).click();
export const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
export const counted = (selector, n) => page.waitForFunction(([s, n]) => document.querySelectorAll(s).length === n, [selector, n]);

/** Demands that the screen fits a phone. */
export async function look(name) {
  await counted(".loading", 0);
  for (const [width, colorScheme] of [[375, "light"], [1200, "dark"], [1200, "light"]]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than ${width}`);
  }
}

export async function finish() {
  assert.deepEqual(faults, []);
  await browser.close();
  process.exit(0);
}
