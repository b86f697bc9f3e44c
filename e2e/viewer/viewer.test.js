// The viewer in a real browser. A test also fails on any script error, policy violation or request to another origin.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { launch, Sandbox } from "./support.js";

/** @import { Page } from "playwright-core" */

const sandbox = new Sandbox();
const browser = await launch();
const [demo, own] = await Promise.all([sandbox.serve("demo", "--view"), sandbox.serve("serve")]);
after(async () => {
  await browser.close();
  await sandbox.close();
});

let clock = Date.now() - 3_600_000;

/**
 * Adds to a Claude Code transcript, with the user and the assistant in turn, and ingests it.
 * @param {string} session
 * @param {(string | object)[]} messages Each a text or a block.
 * @param {string} [agentId] For a subagent.
 */
function record(session, messages, agentId) {
  const name = agentId ? `${session}/subagents/agent-${agentId}` : session;
  const path = join(sandbox.home, ".claude/projects/shop", `${name}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  for (const [at, block] of messages.entries()) {
    clock += 1000;
    const message = { content: [typeof block === "string" ? { type: "text", text: block } : block] };
    const where = { sessionId: session, cwd: "/made/up/shop", agentId, isSidechain: Boolean(agentId) };
    const line = { type: at % 2 ? "assistant" : "user", uuid: randomUUID(), timestamp: new Date(clock), message };
    appendFileSync(path, `${JSON.stringify({ ...line, ...where })}\n`);
  }
  sandbox.run("ingest");
}

/**
 * @param {string} name
 * @param {string} url
 * @param {(page: Page) => Promise<void>} steps
 */
function visit(name, url, steps) {
  test(name, async () => {
    const page = await browser.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
    await page.goto(url);
    await steps(page);
    await page.close();
    assert.deepEqual(faults, []);
  });
}

/**
 * @param {Page} page
 * @param {string} name
 */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/**
 * Replaces the text of the note that the page shows, and saves it.
 * @param {Page} page
 * @param {string} text
 */
async function editText(page, text) {
  await press(page, "Edit");
  await page.getByLabel("Text", { exact: true }).fill(text);
  await press(page, "Save");
}

/**
 * Types a query, and opens its best hit.
 * @param {Page} page
 * @param {string} query
 */
async function open(page, query) {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
  await page.locator(".hit").waitFor();
}

visit("an empty store says what to do", own, async (page) => {
  assert.match(await page.locator(".empty").innerText(), /hansard setup/);
  await page.goto(new URL("/sessions/e-00000000000000", own).href);
  assert.match(await page.getByRole("alert").innerText(), /may have been forgotten/);
});

visit("search follows typing, has an address to share, and opens at the hit by keyboard", demo, async (page) => {
  await page.getByRole("searchbox").pressSequentially("database is locked");
  await page.locator(".row mark", { hasText: "locked" }).first().waitFor();
  await page.getByLabel("Kind").selectOption("tool_result");
  await page.waitForURL("**/?q=database+is+locked&kind=tool_result");
  await page.reload();
  await page.locator(".row mark").first().waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".hit").innerText(), /exit 1.*OperationalError: database is locked/s);
  assert.equal(await page.locator(".diff .removed").innerText(), '-DB = tmp / "test.db"');
  assert.match(await page.locator(".digest").innerText(), /conftest\.py/);
});

visit("a note is edited, undone, pinned, superseded and forgotten", own, async (page) => {
  const { ref } = sandbox.run("remember", "Deploy on Fridays");
  await page.getByRole("link", { name: "Notes" }).click();
  await page.getByRole("link", { name: "Deploy on Fridays" }).click();
  await press(page, "Edit");
  await page.getByLabel("Text", { exact: true }).fill("Deploy on Mondays\nSupport is **away** at weekends.");
  await press(page, "Save");
  assert.equal(await page.locator(".note strong").innerText(), "away");
  await press(page, "Pin");
  await page.locator(".pin").waitFor();
  const { title, pinned } = sandbox.run("show", ref);
  assert.deepEqual([title, pinned], ["Deploy on Mondays", true]);
  await press(page, "Undo last change");
  await page.getByRole("button", { name: "Pin", exact: true }).waitFor();
  assert.match(await page.locator("section").innerText(), /Deploy on Fridays/);
  await press(page, "Supersede");
  await page.getByLabel("Text", { exact: true }).fill("Deploy whenever");
  await press(page, "Save");
  await page.getByRole("heading", { name: "Deploy whenever" }).waitFor();
  assert.equal(sandbox.run("show", ref).state, "superseded");
  await press(page, "Forget…");
  await press(page, "Forget for good");
  await page.locator(".empty").waitFor();
  assert.deepEqual(sandbox.run("search", "whenever").hits, []);
});

visit("saving a note says when a part of it was cut out", own, async (page) => {
  const { ref } = sandbox.run("remember", "The staging login");
  await page.getByRole("link", { name: "Notes" }).click();
  await page.getByRole("link", { name: "The staging login" }).click();
  await press(page, "Edit");
  await page.getByLabel("Text", { exact: true }).fill("The staging login\nIt is <private>marmot</private> today.");
  await press(page, "Save");
  await page.locator("#toast", { hasText: "A part was cut out" }).waitFor();
  assert.doesNotMatch(sandbox.run("show", ref).body, /marmot/);
  sandbox.run("forget", ref, "--yes");
});

visit("a stale edit or undo is refused with a message, and the typed text stays", own, async (page) => {
  const { ref } = sandbox.run("remember", "Release in March");
  const address = new URL(`/notes/${ref}`, own).href;
  await page.goto(address);
  await editText(page, "Release in April");
  await page.getByRole("heading", { name: "Release in April" }).waitFor();

  const otherTab = await browser.newPage();
  await otherTab.goto(own);
  await otherTab.goto(address);
  await editText(otherTab, "Release in May");
  await otherTab.getByRole("heading", { name: "Release in May" }).waitFor();
  await otherTab.close();

  await press(page, "Undo last change");
  await page.locator("#toast", { hasText: "nothing was undone" }).waitFor();
  await editText(page, "Release in June");
  await page.locator("#toast", { hasText: "nothing was saved" }).waitFor();
  assert.equal(await page.getByLabel("Text", { exact: true }).inputValue(), "Release in June");
  assert.equal(sandbox.run("show", ref).title, "Release in May");
  sandbox.run("forget", ref, "--yes");
});

visit("a list shows the server's notice", own, async (page) => {
  const { ref } = sandbox.run("remember", "Tabs are four wide");
  await page.goto(new URL("/notes?kind=diary", own).href);
  assert.match(await page.locator(".empty").innerText(), /there are notes, but none of them matches/);
  sandbox.run("forget", ref, "--yes");
});

visit("a file's history leads to the graph, which expands on a click", demo, async (page) => {
  await page.getByRole("link", { name: "Files" }).click();
  await page.getByLabel("A file's name or path").fill("conftest.py");
  await page.locator(".touch").nth(1).waitFor();
  await page.getByRole("main").getByRole("link", { name: "Graph" }).click();
  const session = page.locator(".node", { hasText: "Run the order tests" });
  await session.waitFor();
  const before = await page.locator(".node").count();
  await session.locator("circle").click();
  await page.getByRole("button", { name: "command pytest -n 4" }).waitFor();
  assert.ok((await page.locator(".node").count()) > before);
});

visit("markup in a transcript stays text, and no image is fetched", own, async (page) => {
  const html = '<img src="/picture.png"><script>document.title = "ran"</script><b id="bold">marmot</b>';
  const markdown = "![plan](/plan.png) [run](javascript:void(0)) [site](https://shop.example)";
  const call = { type: "tool_use", id: "call1", name: "Bash", input: { command: `echo '${html}'` } };
  record(randomUUID(), [html, `Markdown: ${markdown} ${html}`, "Go on", call]);
  await page.getByRole("searchbox").fill("marmot");
  await page.locator(".row mark").first().waitFor();
  assert.equal(await page.locator("main :is(img, script, #bold)").count(), 0);
  await open(page, "marmot");
  await page.locator("summary").click();
  assert.equal(await page.locator(".prompt .prose").first().innerText(), html);
  assert.equal(await page.locator("main :is(img, script, #bold)").count(), 0);
  const links = await page
    .locator(".answer .prose a")
    .evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  assert.deepEqual(links, ["https://shop.example"]);
});

visit(
  "a long session opens at the hit, scrolls both ways, nests subagents and follows new turns",
  own,
  async (page) => {
    const session = randomUUID();
    const lines = Array.from({ length: 200 }, (_, at) => `line${at}`);
    record(session, lines);
    record(session, ["Count the herons", "Seven herons"], "a1");
    await open(page, "line120");
    const shown = () => page.locator(".speech .prose").allInnerTexts();
    assert.ok((await shown()).length < lines.length);
    for (const [line, y] of /** @type {const} */ ([
      ["line0", 0],
      ["line199", 1e6],
    ])) {
      const deadline = Date.now() + 60_000;
      while (!(await shown()).includes(line)) {
        assert.ok(Date.now() < deadline, `scrolling never reached ${line}`);
        await page.evaluate((y) => scrollTo(0, y), y);
      }
    }
    assert.deepEqual(await shown(), lines);
    await page.locator(".subagent summary").click();
    await page.locator(".subagent").getByText("Seven herons").waitFor();
    record(session, ["One more thing", "Done while you watch"]);
    await page.getByText("Done while you watch").waitFor();
  },
);

visit("no page is wider than a phone, and the overview has its plots", demo, async (page) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const session = await page.locator("a.row").first().getAttribute("href");
  for (const path of ["/", session ?? "", "/notes", "/files?path=cart.py", "/graph?node=cart.py", "/overview"]) {
    await page.goto(new URL(path, demo).href, { waitUntil: "networkidle" });
    assert.equal(await page.getByRole("alert").count(), 0, path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), path);
  }
  assert.equal(await page.locator(".columns a[href]").count(), 5);
});
