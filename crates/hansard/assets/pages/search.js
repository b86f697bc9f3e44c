// Search as you type. With nothing typed, the latest sessions.

/** @import { Hit, Session, Visit } from "../types.js" */

import { get, pageOf } from "../api.js";
import { h, put } from "../dom.js";
import { count, time, timeText, words } from "../format.js";
import { advice, agent, empty, facts, live, paged, projectChoices, searchBox, select } from "../widgets.js";

const KINDS = [
  ["", "Everything"],
  ["prompt", "Prompts"],
  ["answer", "Answers"],
  ["thought", "Thoughts"],
  ["tool_call", "Tool calls"],
  ["tool_result", "Tool output"],
  ["summary", "Summaries"],
  ["passage", "Documents"],
  ["note", "Notes"],
];
const PERIODS = [
  ["", "Any time"],
  ["1d", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
  ["365d", "Past year"],
];

/**
 * The snippet in parts, of which every second one matches. The server counts in bytes.
 * @param {Hit} hit
 */
function split({ snippet, highlights }) {
  const bytes = new TextEncoder().encode(snippet);
  return [0, ...highlights.flat()].map((start, at, cuts) =>
    new TextDecoder().decode(bytes.subarray(start, cuts[at + 1])),
  );
}

/**
 * A session that its agent gave no title goes by its first prompt, which a hit does not carry.
 * @type {Map<string, Promise<string>>}
 */
const titles = new Map();

/** @param {Hit} hit */
function titleOf({ title, session, ref }) {
  const element = h("h2", {}, title ?? "\u00a0");
  if (title || !session) return element;
  const known = titles.get(session) ?? get("sessions/{ref}", { ref }).then((found) => found.title);
  titles.set(session, known);
  known.then(
    (text) => put(element, text),
    () => titles.delete(session),
  );
  return element;
}

/** @param {Hit} hit */
function hitRow(hit) {
  const parts = split(hit);
  const marks = new Set(parts.filter((_, at) => at % 2).map((part) => part.toLowerCase()));
  return h(
    "a",
    { class: "row", href: pageOf(hit.ref, { mark: [...marks].join(" "), at: hit.offset || null }) },
    titleOf(hit),
    h(
      "p",
      hit.kind.startsWith("tool") ? "snippet mono" : "snippet",
      parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part)),
    ),
    hit.remark && h("p", "remark", hit.remark),
    facts(agent(hit.agent), hit.project, words(hit.kind), hit.author, time(hit.time)),
  );
}

/** Draws sessions under a heading for each day. */
function sessionRows() {
  let shownDay = "";
  return (/** @type {Session} */ session) => {
    const day = timeText(session.ended);
    const heading = day !== shownDay && h("h3", "day", day);
    shownDay = day;
    const about = facts(
      agent(session.agent),
      session.project,
      session.branch,
      session.author,
      count(session.events, "event"),
      session.automated && "automated",
      time(session.ended, "clock"),
    );
    return [
      heading,
      h("a", { class: "row", href: pageOf(session.ref) }, h("h2", {}, session.title || "Untitled"), about),
    ];
  };
}

/**
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal
 */
async function results({ q: query, kind, file, session, ...scope }, signal) {
  const isFiltered = Object.keys(scope).length > 0;
  if (!query?.trim()) {
    const none = isFiltered
      ? empty("No sessions", "Widen the filters.")
      : empty(
          "Nothing is recorded yet",
          "Run `hansard setup` to wire up your agents, or `hansard ingest` to read their history.",
        );
    return paged((cursor) => get("sessions", { ...scope, cursor, limit: 40 }, signal), sessionRows(), none);
  }
  const notices = h("div");
  const fetchPage = async (/** @type {string | null} */ cursor) => {
    const found = await get("search", { ...scope, query, kinds: kind, file, session, cursor, limit: 20 }, signal);
    put(
      notices,
      found.notices.map((notice) => h("p", "notice", advice(notice))),
    );
    return { items: found.hits, next: found.next };
  };
  const next =
    isFiltered || kind || file || session
      ? "Widen the filters, or try fewer words."
      : "Try fewer words, or other ones.";
  return [notices, await paged(fetchPage, hitRow, empty("Nothing matches", next))];
}

/** @param {Visit} visit */
export async function searchPage({ main, url, signal }) {
  const given = (/** @type {string} */ name) => url.searchParams.get(name);
  const [projects, agents] = await Promise.all([projectChoices(signal), get("agents", {}, signal)]);
  const box = searchBox("q", "Search everything your agents said and did", given("q"));
  // These come from links on other pages, and can only be switched off here.
  const pinned = ["session", "file", "author", "until"].map(
    (name) =>
      given(name) &&
      h(
        "label",
        "check",
        h("input", { type: "checkbox", name, value: given(name), checked: true }),
        `${name} ${given(name)}`,
      ),
  );
  const filters = h(
    "div",
    "filters",
    select("project", "Project", [["", "All projects"], ...projects], given("project")),
    select("agent", "Agent", [["", "All agents"], ...agents.map((name) => [name])], given("agent")),
    select("kind", "Kind", KINDS, given("kind")),
    select("since", "Time", PERIODS, given("since")),
    pinned,
  );
  const [form, list] = [h("form", { role: "search" }, box, filters), h("div")];
  put(main, form, list);
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  await live(form, list, signal, results);
}
