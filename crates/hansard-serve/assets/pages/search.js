// Search as you type. With nothing typed, the latest sessions.

/** @import { Choice } from "../forms.js" */
/** @import { Hit, Session, Visit } from "../types.js" */

import { get } from "../api.js";
import { h, put, wrapEverySecond } from "../dom.js";
import { count, spaced, time, timeText } from "../format.js";
import { ALL_PROJECTS, checkbox, choicesOf, followForm, projectChoices, searchBox, select } from "../forms.js";
import { emptyState, notice } from "../messages.js";
import { pageOf } from "../navigation.js";
import { agentLabel, byline, pagedList, subheading } from "../widgets.js";

const HITS_PER_PAGE = 20;
const SESSIONS_PER_PAGE = 40;
const NO_BREAK_SPACE = "\u00a0";

const ALL_AGENTS = { value: "", label: "All agents" };
const KINDS = [
  { value: "", label: "Everything" },
  { value: "prompt", label: "Prompts" },
  { value: "answer", label: "Answers" },
  { value: "thought", label: "Thoughts" },
  { value: "tool_call", label: "Tool calls" },
  { value: "tool_result", label: "Tool output" },
  { value: "summary", label: "Summaries" },
  { value: "passage", label: "Documents" },
  { value: "note", label: "Notes" },
];
const PERIODS = [
  { value: "", label: "Any time" },
  { value: "1d", label: "Past day" },
  { value: "7d", label: "Past week" },
  { value: "30d", label: "Past month" },
  { value: "365d", label: "Past year" },
];
/** These filters come from links on other pages, and can only be switched off here. */
const LINKED_FILTERS = ["session", "file", "author", "until"];

/**
 * The titles that have been fetched, by session.
 * @type {Map<string, Promise<string>>}
 */
const sessionTitles = new Map();

/**
 * The snippet in parts, of which every second one matches. The server counts in bytes.
 * @param {Hit} hit
 */
function splitSnippet({ snippet, highlights }) {
  const bytes = new TextEncoder().encode(snippet);
  const decoder = new TextDecoder();
  const cuts = [0, ...highlights.flat()];
  return cuts.map((start, index) => decoder.decode(bytes.subarray(start, cuts[index + 1])));
}

/**
 * A session that its agent gave no title goes by its first prompt. A hit does not carry that, so it is fetched.
 * @param {Hit} hit
 */
function hitHeading({ title, session, ref }) {
  // The space keeps the row's height until the title arrives.
  const heading = h("h2", {}, title ?? NO_BREAK_SPACE);
  if (title || !session) return heading;
  const fetched = sessionTitles.get(session) ?? get("sessions/{ref}", { ref }).then((found) => found.title);
  sessionTitles.set(session, fetched);
  fetched.then((text) => put(heading, text)).catch(() => sessionTitles.delete(session));
  return heading;
}

/** @param {Hit} hit */
function hitRow(hit) {
  const parts = splitSnippet(hit);
  const matches = parts.filter((_, index) => index % 2 === 1);
  const words = new Set(matches.map((match) => match.toLowerCase()));
  const href = pageOf(hit.ref, { mark: [...words].join(" "), at: hit.offset || null });
  return h(
    "a",
    { class: "row", href },
    hitHeading(hit),
    h("p", hit.kind.startsWith("tool") ? "snippet mono" : "snippet", wrapEverySecond("mark", parts)),
    hit.remark && h("p", "remark", hit.remark),
    byline(agentLabel(hit.agent), hit.project, spaced(hit.kind), hit.author, time(hit.time)),
  );
}

/** @param {Session} session */
function sessionRow(session) {
  const about = byline(
    agentLabel(session.agent),
    session.project,
    session.branch,
    session.author,
    count(session.events, "event"),
    session.automated && "automated",
    time(session.ended, "clock"),
  );
  return h("a", { class: "row", href: pageOf(session.ref) }, h("h2", {}, session.title || "Untitled"), about);
}

/**
 * Lists sessions under a heading for each day.
 * @param {Record<string, string>} scope
 * @param {AbortSignal} signal
 */
async function listSessions(scope, signal) {
  let currentDay = "";

  /** @param {Session} session */
  function rowWithDay(session) {
    const day = timeText(session.ended);
    if (day === currentDay) return sessionRow(session);
    currentDay = day;
    return [subheading(day), sessionRow(session)];
  }

  const query = { ...scope, limit: SESSIONS_PER_PAGE };
  const list = await pagedList((cursor) => get("sessions", { ...query, cursor }, signal), rowWithDay);
  if (list) return list;
  if (Object.keys(scope).length > 0) return emptyState("No sessions", "Widen the filters.");
  const advice = "Run `hansard setup` to wire up your agents, or `hansard ingest` to read their history.";
  return emptyState("Nothing is recorded yet", advice);
}

/**
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal
 */
async function listHits({ q: query, kind, ...filters }, signal) {
  const notices = h("div");

  /** @param {string | null} cursor */
  async function fetchPage(cursor) {
    const found = await get("search", { ...filters, query, kinds: kind, cursor, limit: HITS_PER_PAGE }, signal);
    put(notices, found.notices.map(notice));
    return { items: found.hits, next: found.next };
  }

  const list = await pagedList(fetchPage, hitRow);
  const isFiltered = kind || Object.keys(filters).length > 0;
  const advice = isFiltered ? "Widen the filters, or try fewer words." : "Try fewer words, or other ones.";
  return [notices, list ?? emptyState("Nothing matches", advice)];
}

/**
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal
 */
function drawResults(fields, signal) {
  // The list of sessions takes only the filters that are left in `scope`.
  const { q, kind, file, session, ...scope } = fields;
  return q?.trim() ? listHits(fields, signal) : listSessions(scope, signal);
}

/**
 * @param {URLSearchParams} given
 * @param {Choice[]} projects
 * @param {string[]} agents
 */
function filterBar(given, projects, agents) {
  const bar = h(
    "div",
    "filters",
    select("project", "Project", [ALL_PROJECTS, ...projects], given.get("project")),
    select("agent", "Agent", [ALL_AGENTS, ...choicesOf(agents)], given.get("agent")),
    select("kind", "Kind", KINDS, given.get("kind")),
    select("since", "Time", PERIODS, given.get("since")),
  );
  for (const name of LINKED_FILTERS) {
    const value = given.get(name);
    if (value) bar.append(checkbox(`${name} ${value}`, { name, value, checked: true }));
  }
  return bar;
}

/** @param {Visit} visit */
export async function searchPage({ main, url, signal }) {
  const [projects, agents] = await Promise.all([projectChoices(signal), get("agents", {}, signal)]);
  const box = searchBox("q", "Search everything your agents said and did", url.searchParams.get("q"));
  const form = h("form", { role: "search" }, box, filterBar(url.searchParams, projects, agents));
  const results = h("div");
  put(main, form, results);
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  await followForm(form, results, signal, drawResults);
}
