// Approves and answers, hastily and from two windows.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { counted, finish, glmflow, go, look, model, openWindow, page, press, run, see } from "./harness.js";

const cards = page.locator(".question");
const open = (id) => glmflow("show", id).waiting?.map((question) => question.message) ?? [];
const steady = (card) => card.locator('button[aria-disabled="false"]').first().waitFor();
const focusedCard = () => page.evaluate(() => document.activeElement.closest(".question")?.ariaLabel);

// Each role runs the command that it is given. The first in the script asks last.
let firstMayAsk = () => {};
const othersHaveAsked = new Promise((resolve) => { firstMayAsk = resolve; });
model.reply = async ({ prompt, turn }) => {
  const command = /RUN (.*) NOW/.exec(prompt)[1];
  if (command === "touch one") await othersHaveAsked;
  return turn ? { text: "done" } : { call: ["shell", { command }] };
};
for (const name of ["two", "three", "four"]) writeFileSync(name, "");
const hasty = await run("hasty.ts", `await Promise.all(["touch one", "rm two", "rm three", "rm four"].map((c, i) => agent("r" + i).ask("RUN " + c + " NOW")));`, "--confirm", "--detach");
await go("/runs/" + hasty.runId);
await counted(".question", 3);
firstMayAsk();
await counted(".question", 4);
assert.deepEqual(await cards.locator("pre").allTextContents(), ["touch one", "rm two", "rm three", "rm four"]);

// Clicks that go on while the next card takes the place of the first. The page itself makes them, since a busy
// machine could stretch the time between two of the driver's.
await steady(cards.first());
const refused = await cards.first().getByRole("button", { name: "yes" }).evaluate((yes) => new Promise((resolve) => {
  const { x, y } = yes.getBoundingClientRect();
  yes.click();
  new MutationObserver((_, observer) => {
    if (yes.isConnected) return;
    observer.disconnect();
    const next = document.elementFromPoint(x + 5, y + 5);
    next.click();
    resolve(next.textContent);
  }).observe(document.body, { childList: true, subtree: true });
}));
assert.equal(refused, "yes", "the next button has not come under the pointer, so this tests nothing");
await see("Nothing was sent", ".question");
assert.match(await focusedCard(), /rm two/);

// Neither does a second Enter reach the next card, nor a double click, however slow.
await steady(cards.first());
await cards.first().getByRole("button", { name: "no" }).press("Enter");
await counted(".question", 2);
await page.keyboard.press("Enter");
assert.match(await focusedCard(), /rm three/);
await steady(cards.first());
const { x, y } = await cards.first().getByRole("button", { name: "yes" }).boundingBox();
await page.mouse.move(x + 5, y + 5);
await page.mouse.down({ clickCount: 2 });
await page.mouse.up({ clickCount: 2 });
await see("Nothing was sent", ".question");
assert.equal(open(hasty.runId).length, 2);

// A card that is answered elsewhere says what was decided. The one below it has moved, and waits.
// The page is set to click before the answer is given, so that it does so in the moment of the move.
await steady(cards.last());
await cards.last().getByRole("button", { name: "yes" }).evaluate((below) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(".closed")) return;
    observer.disconnect();
    below.click();
  }).observe(document.body, { childList: true, subtree: true });
});
glmflow("answer", hasty.runId, "no", "--question", glmflow("show", hasty.runId).waiting[0].id);
await see('"no"', ".closed");
await see("Nothing was sent", ".question:not(.closed)");
assert.equal(open(hasty.runId).length, 1);
await press("no", cards.last());
await see("completed", "h1");
assert.deepEqual(["one", "two", "three", "four"].filter(existsSync), ["one", "two", "three", "four"]);

// All of a long request is in sight, with nothing to scroll or unfold.
const content = Array.from({ length: 600 }, (_, i) => `line ${i} of the new text, 第 ${i} 行。\n`).join("");
const command = `cat > notes.txt <<'END'\n${content}\x1b[8m\u200b\nEND\nrm -f keep.txt`;
writeFileSync("keep.txt", "kept");
writeFileSync("big.txt", "the old line\n");
model.reply = ({ turn }) => [{ call: ["read_file", { path: "big.txt" }] }, { call: ["write_file", { content, path: "big.txt" }] }, { call: ["shell", { command }] }, { text: "done" }][turn];
const long = await run("long.ts", 'await agent("writer").ask("Write");', "--confirm", "--detach");
await go("/runs/" + long.runId);
await see("-the old line", ".question .removed");
await see("big.txt", ".question");
assert.equal(await cards.locator(".added").textContent(), content.trimEnd().replace(/^/gm, "+"));

// The later answer of two windows is told what was decided, even if its page has not heard of the first.
const other = await openWindow("/runs/" + long.runId);
await steady(other.locator(".question"));
let reconnect = () => {};
const connected = new Promise((resolve) => { reconnect = resolve; });
// A page has one poll under way at a time, so once one is held, no earlier one can bring the news.
await new Promise((held) => other.route((url) => url.pathname.endsWith(long.runId), async (poll) => {
  held();
  await connected;
  await poll.continue();
}));
await press("yes");
await see("You answered “yes”");
await see("rm -f keep.txt", ".question pre");
await press("no", other);
await see('"yes"', ".question .problem", other);
reconnect();
await see("Your answer “no” was not used", ".closed", other);
await see('"yes"', ".closed", other);
assert.equal(readFileSync("big.txt", "utf8"), content);

assert.equal(await cards.locator("pre").textContent(), command.replace("\x1b", "\\u001b").replace("\u200b", "\\u200b"));
assert.ok(await cards.locator("pre").evaluate((pre) => pre.scrollHeight <= pre.clientHeight && pre.scrollWidth <= pre.clientWidth));
await look("long-approval");
await press("no");
await see("completed", "h1");
assert.ok(existsSync("keep.txt"));
await go(`/runs/${long.runId}/roles?role=actor%231@1`);
await see("-the old line", ".call .removed");

// A half-typed answer is kept. A run that waits stays in sight behind newer ones, and so does a goal.
const asking = await run("asking.ts", 'return await Promise.all([human.ask("First name?"), human.ask("Second name?"), human.ask("Third name?")]);', "--detach");
await other.close();
await run("quick.ts", "return 1;");
await run("quick.ts", "return 1;");
await go("/runs?limit=1");
await counted("tbody tr", 2);
await see("needs an answer", "tbody tr:first-child");
await go("/goals");
await page.waitForFunction(() => document.title === "(?) Goals · glmflow");
model.reply = ({ turn }) => (turn ? { text: "done" } : { call: ["shell", { command: "touch proof" }] });
glmflow("goal", "start", "Make the proof", "--check", "test -e proof", "--confirm", "--detach");
await see("needs an answer", "tbody");
await page.getByRole("link", { name: "Make the proof" }).click();
await see(/^waiting$/, ".card h2");
await page.getByRole("link", { name: /^waiting/ }).click();
await see("its goal", ".question");
await look("waiting");
await cards.nth(1).getByLabel("Your answer").fill("half-typ");
glmflow("answer", asking.runId, "Ada", "--question", glmflow("show", asking.runId).waiting[1].id);
await see("Ada", ".closed");
assert.equal(await page.locator(".closed textarea").inputValue(), "half-typ");
await cards.first().getByLabel("Your answer").fill("B");
await cards.first().getByLabel("Your answer").dispatchEvent("keydown", { key: "Enter", keyCode: 229 }); // It picks a word.
await cards.first().getByLabel("Your answer").fill("Bo");
await page.keyboard.press("Enter");
await see("You answered “Bo”");
assert.equal(await focusedCard(), "Third name?");
await page.keyboard.type("Cy");
await steady(cards.nth(1));
await page.keyboard.press("Enter");
await see("You answered “Cy”");
await press("yes");
await page.waitForFunction(() => document.title === "Waiting · glmflow");
await go("/runs/" + asking.runId);
await see(/"Bo",\s*"Ada",\s*"Cy"/, ".card pre");

// The focus goes to a card that has had it before.
const stopped = await run("stopped.ts", 'await Promise.all(["A", "B", "C", "D"].map((name) => human.ask<boolean>(name)));', "--no-wait");
await go("/runs/" + stopped.runId);
await counted(".question", 4);
await press("yes", cards.nth(1));
await counted(".question", 3);
await press("yes", cards.first());
await counted(".question", 2);
assert.equal(await focusedCard(), "C");

// An answer whose reply is lost is not said to be unused.
await page.route("**/answer", async (answer) => { await answer.fetch(); await answer.abort(); }, { times: 1 });
await press("yes", cards.first());
await see("already answered", ".closed");
assert.doesNotMatch(await page.innerText(".closed"), /not used/);
await press("Dismiss");
await counted(".question", 1);

// The button that resumes takes the place of the last card, but not its click.
await steady(cards.first());
await cards.getByRole("button", { name: "yes" }).evaluate((yes) => new Promise((resolve) => {
  yes.click();
  new MutationObserver((_, observer) => {
    if (yes.isConnected) return;
    observer.disconnect();
    resolve(document.querySelector(".resume button").click());
  }).observe(document.body, { childList: true, subtree: true });
}));
await see("Nothing was sent", ".resume");
await press("Resume");
await see("completed", "h1");

await finish();
