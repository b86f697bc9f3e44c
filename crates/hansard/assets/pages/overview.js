// What was done, what it takes up and costs, and whether capture keeps up.

/** @import { Child } from "../dom.js" */
/** @import { Jobs, Overview, Recall, Share, Status, Usage, Visit } from "../types.js" */

import { address, get, pageOf } from "../api.js";
import { activity, bars } from "../charts.js";
import { h, put } from "../dom.js";
import { clip, compact, count, projectName, size, time, tone, words } from "../format.js";
import { action, advice, agent, empty, failIn, live, select } from "../widgets.js";

const PERIODS = [
  ["30", "30 days"],
  ["", "90 days"],
  ["365", "A year"],
];

/**
 * A card that fills when its figures arrive, and fails alone.
 * @param {string} title
 * @param {Child | Promise<Child>} content
 * @param {string} [style]
 */
function card(title, content, style = "") {
  const body = h("div");
  Promise.resolve(content).then((drawn) => put(body, drawn), failIn(body));
  return h("section", `card ${style}`, h("h2", {}, title), body);
}

/** @param {string} text */
const remark = (text) => h("p", "aside", advice(text));

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
const table = (headings, rows) =>
  h(
    "table",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", {}, text)),
    ),
    rows.map((cells) =>
      h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      ),
    ),
  );

/** @param {Overview} overview */
function work({ days, agents, projects, other_projects }) {
  if (!agents.length) return empty("Nothing is recorded yet", "Run `hansard setup` to wire up your agents.");
  const sum = (/** @type {(share: Share) => number} */ part) => agents.reduce((total, share) => total + part(share), 0);
  const figures = Object.entries({
    sessions: sum((share) => share.sessions),
    events: sum((share) => share.events),
    "active days": days.filter((day) => Object.keys(day.events).length).length,
    "tokens written": sum((share) => share.output_tokens),
  });
  const byProject = projects.map(({ name, key, events }) => ({
    label: h("a", { href: address("/", { project: key }), title: key }, projectName({ name, key }, projects)),
    value: events,
    text: compact(events),
  }));
  const byAgent = agents.map(({ name, events }) => ({
    label: name,
    value: events,
    text: compact(events),
    style: tone(name),
  }));
  const tokens = agents.map((share) => [
    agent(share.name),
    ...[share.input_tokens, share.cached_tokens, share.output_tokens].map(compact),
  ]);
  return [
    h(
      "div",
      "figures",
      figures.map(([label, value]) => h("div", {}, h("b", {}, compact(value)), label)),
    ),
    card(
      "Events by day",
      [
        activity(days),
        h(
          "div",
          "legend",
          agents.map((share) => agent(share.name)),
        ),
      ],
      "full",
    ),
    card("Events by project", [
      bars(byProject),
      other_projects > 0 && remark(`And ${count(other_projects, "less busy project")}.`),
    ]),
    card("Events and tokens by agent", [bars(byAgent), table(["Tokens", "Input", "Cached", "Output"], tokens)]),
  ];
}

/** @param {Status} status */
function disk({ disk, text_bytes }) {
  const parts = Object.entries(disk).sort((a, b) => b[1] - a[1]);
  const total = parts.reduce((sum, [, bytes]) => sum + bytes, 0);
  return [
    bars(parts.map(([label, value]) => ({ label, value, text: size(value) }))),
    remark(`${size(total)} in all, for ${size(text_bytes)} of text.`),
  ];
}

/** @param {HTMLElement} button */
async function diagnose(button) {
  const { checks, warnings } = await get("doctor");
  const faults = checks
    .filter((check) => check.fault)
    .map(({ name, fault, remedy }) => h("p", "notice bad", advice(`${name}: ${fault}; ${remedy}`)));
  button.replaceWith(
    h("div", {}, faults.length ? faults : h("p", "good", `All ${checks.length} checks passed.`), warnings.map(remark)),
  );
}

/** @param {Status} status */
function capture(status) {
  const rows = status.agents.map((row) => [
    agent(row.agent),
    row.latest_event ? time(row.latest_event) : "none",
    row.last_hook ? time(row.last_hook) : "never",
    row.behind,
  ]);
  return [
    status.trouble && h("p", "notice bad", advice(status.trouble)),
    !status.capture_enabled && h("p", "notice", "Capture is switched off in config.toml."),
    rows.length > 0 && table(["Agent", "Last event", "Last hook", "Behind"], rows),
    remark(
      `Worker: ${status.activity ?? (status.worker_running ? "running" : "idle")}. Search by word: ${status.word_search}. By meaning: ${status.meaning_search}.`,
    ),
    status.agents.some((row) => row.wired === false) &&
      remark("Some agents have no hooks; `hansard setup` installs them."),
    status.unread_records > 0 &&
      remark(`${count(status.unread_records, "record")} could not be read; \`hansard status\` lists them.`),
    action("Check the store", diagnose),
  ];
}

/** @param {Usage} usage */
function spending({ provider, calls, tokens, daily_calls, daily_tokens }) {
  if (!provider) return remark("No model is named under `[curate]` in config.toml, so none is ever called.");
  /** @type {[string, number, number][]} */
  const budgets = [
    ["Calls", calls, daily_calls],
    ["Tokens", tokens, daily_tokens],
  ];
  const rows = budgets.map(([label, value, limit]) => ({
    label,
    value,
    limit,
    text: `${compact(value)} of ${compact(limit)}`,
  }));
  return [bars(rows), remark(`Provider: ${provider}.`)];
}

/** @param {Jobs} jobs */
function queue({ held, jobs }) {
  if (!jobs.items.length) return remark("Nothing is waiting.");
  const rows = jobs.items.map(({ id, about, why, failure }) => [
    h("a", { href: about.startsWith("s-") && pageOf(about), title: about }, id),
    h("span", { class: failure ? "wraps bad" : "wraps", title: failure }, advice(why)),
  ]);
  return [
    held && h("p", "notice", advice(held)),
    table(["Job", "State"], rows),
    jobs.next && remark("`hansard jobs` lists the rest."),
  ];
}

/**
 * A link that has the title of a note or a session. Of one that is forgotten, the ref stays.
 * @param {string} ref
 */
function linkTo(ref) {
  const link = h("a", { class: "wraps", href: pageOf(ref) }, ref);
  get(ref.startsWith("n-") ? "notes/{ref}" : "sessions/{ref}", { ref }).then(
    ({ title }) => put(link, clip(title, 70)),
    () => link.removeAttribute("href"),
  );
  return link;
}

/** @param {{ items: Recall[] }} recalls */
function injected({ items }) {
  const row = (/** @type {Recall} */ recall) => [
    linkTo(recall.ref),
    agent(recall.agent),
    words(recall.moment),
    time(recall.time, "minute"),
    recall.opened ? "yes" : "no",
  ];
  return items.length
    ? table(["What", "To", "At", "When", "Opened"], items.map(row))
    : remark("Nothing in the last 30 days. After `hansard setup`, each new session is told what it should know.");
}

/** @param {Visit} visit */
export async function overviewPage({ main, url, signal, token }) {
  const form = h("form", {}, select("days", "Period", PERIODS, url.searchParams.get("days") ?? ""));
  const period = h("div", "cards");
  main.classList.add("broad");
  put(main, h("header", "titled", h("h1", {}, "Overview"), form), period);
  await live(form, period, signal, (query, signal) => get("overview", query, signal).then(work));
  if (token.limited) return;
  const status = get("status", {}, signal);
  const cards = [
    card("Capture", status.then(capture)),
    card("Disk", status.then(disk)),
    card("Model spending, last 24 hours", get("usage", { limit: 1 }, signal).then(spending)),
    card("Jobs", get("jobs", { limit: 8 }, signal).then(queue)),
    card("Injected into sessions", get("recalls", { limit: 12 }, signal).then(injected), "full"),
  ];
  main.append(h("div", "cards", cards));
}
