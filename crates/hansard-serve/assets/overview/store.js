// The overview's cards about the store: whether capture keeps up, what it takes up and costs, and what it injected.

/** @import { AgentStatus, Job, Jobs, Page, Recall, Status, Usage } from "../types.js" */

import { get } from "../api.js";
import { barChart } from "../charts.js";
import { h, put } from "../dom.js";
import { byteSize, clip, compact, count, spaced, sum, time } from "../format.js";
import { badNotice, notice, withCode } from "../messages.js";
import { isNoteRef, pageOf } from "../navigation.js";
import { actionButton, agentLabel } from "../widgets.js";
import { card, footnote, table } from "./cards.js";

const LISTED_JOBS = 8;
const LISTED_RECALLS = 12;
const TITLE_LENGTH = 70;

/**
 * Runs the doctor's checks, and shows their outcome in place of the button.
 * @param {HTMLElement} button
 */
async function checkStore(button) {
  const { checks, warnings } = await get("doctor");
  const failed = checks.filter((check) => check.fault);
  const faults = failed.map(({ name, fault, remedy }) => badNotice(`${name}: ${fault}; ${remedy}`));
  const outcome = faults.length > 0 ? faults : h("p", "good", `All ${checks.length} checks passed.`);
  button.replaceWith(h("div", {}, outcome, warnings.map(footnote)));
}

/** @param {AgentStatus} status */
function captureCells({ agent, latest_event, last_hook, behind }) {
  return [agentLabel(agent), latest_event ? time(latest_event) : "none", last_hook ? time(last_hook) : "never", behind];
}

/** @param {Status} status */
function drawCapture(status) {
  const rows = status.agents.map(captureCells);
  const worker = status.activity ?? (status.worker_running ? "running" : "idle");
  const lacksHooks = status.agents.some((agent) => agent.wired === false);
  const unread = status.unread_records;
  return [
    status.trouble && badNotice(status.trouble),
    !status.capture_enabled && notice("Capture is switched off in config.toml."),
    rows.length > 0 && table(["Agent", "Last event", "Last hook", "Behind"], rows),
    footnote(`Worker: ${worker}. Search by word: ${status.word_search}. By meaning: ${status.meaning_search}.`),
    lacksHooks && footnote("Some agents have no hooks; `hansard setup` installs them."),
    unread > 0 && footnote(`${count(unread, "record")} could not be read; \`hansard status\` lists them.`),
    actionButton("Check the store", checkStore),
  ];
}

/** @param {Status} status */
function drawDisk({ disk, text_bytes }) {
  const rows = Object.entries(disk).map(([label, value]) => ({ label, value, text: byteSize(value) }));
  rows.sort((a, b) => b.value - a.value);
  const total = sum(Object.values(disk));
  return [barChart(rows), footnote(`${byteSize(total)} in all, for ${byteSize(text_bytes)} of text.`)];
}

/**
 * @param {string} label
 * @param {number} value
 * @param {number} limit
 */
const budgetRow = (label, value, limit) => ({ label, value, limit, text: `${compact(value)} of ${compact(limit)}` });

/** @param {Usage} usage */
function drawSpending({ provider, calls, tokens, daily_calls, daily_tokens }) {
  if (!provider) return footnote("No model is named under `[curate]` in config.toml, so none is ever called.");
  const rows = [budgetRow("Calls", calls, daily_calls), budgetRow("Tokens", tokens, daily_tokens)];
  return [barChart(rows), footnote(`Provider: ${provider}.`)];
}

/** @param {Job} job */
function jobCells({ id, about, why, failure }) {
  const isAboutSession = about.startsWith("s-");
  return [
    h("a", { href: isAboutSession && pageOf(about), title: about }, id),
    h("span", { class: failure ? "wraps bad" : "wraps", title: failure }, withCode(why)),
  ];
}

/** @param {Jobs} queue */
function drawJobs({ held, jobs }) {
  if (jobs.items.length === 0) return footnote("Nothing is waiting.");
  return [
    held && notice(held),
    table(["Job", "State"], jobs.items.map(jobCells)),
    jobs.next && footnote("`hansard jobs` lists the rest."),
  ];
}

/**
 * A link that has the title of a note or a session. If that has been forgotten, only its ref is shown.
 * @param {string} ref
 */
function titledLink(ref) {
  const link = h("a", { class: "wraps", href: pageOf(ref) }, ref);
  get(isNoteRef(ref) ? "notes/{ref}" : "sessions/{ref}", { ref })
    .then(({ title }) => put(link, clip(title, TITLE_LENGTH)))
    .catch(() => link.removeAttribute("href"));
  return link;
}

/** @param {Recall} recall */
function recallCells(recall) {
  return [
    titledLink(recall.ref),
    agentLabel(recall.agent),
    spaced(recall.moment),
    time(recall.time, "minute"),
    recall.opened ? "yes" : "no",
  ];
}

/** @param {Page<Recall>} recalls */
function drawRecalls({ items }) {
  if (items.length > 0) return table(["What", "To", "At", "When", "Opened"], items.map(recallCells));
  return footnote("Nothing in the last 30 days. After `hansard setup`, each new session is told what it should know.");
}

/** @param {AbortSignal} signal */
export function storeCards(signal) {
  const status = get("status", {}, signal);
  // Only the totals are shown, so the list that comes with them is kept as short as it can be.
  const usage = get("usage", { limit: 1 }, signal);
  const jobs = get("jobs", { limit: LISTED_JOBS }, signal);
  const recalls = get("recalls", { limit: LISTED_RECALLS }, signal);
  return [
    card("Capture", status.then(drawCapture)),
    card("Disk", status.then(drawDisk)),
    card("Model spending, last 24 hours", usage.then(drawSpending)),
    card("Jobs", jobs.then(drawJobs)),
    card("Injected into sessions", recalls.then(drawRecalls), "full"),
  ];
}
