// The card above a conversation, which says what came of the session.

/** @import { Child } from "../dom.js" */
/** @import { CommandRun, Digest } from "../types.js" */

import { h, present } from "../dom.js";
import { baseName } from "../format.js";
import { prose } from "../markup.js";
import { address, pageOf } from "../navigation.js";

const LISTED_OPEN_ITEMS = 4;
const LISTED_FILES = 12;
const LISTED_DELIVERIES = 5;
const LISTED_COMMANDS = 4;
/** This is fewer than all the listed commands, which leaves room for one that failed. */
const LISTED_PASSING_COMMANDS = 3;

/**
 * A label with its items, or nothing if there are none.
 * @param {string} label
 * @param {Child[]} items
 * @param {string} [className]
 */
function row(label, items, className = "") {
  if (items.length === 0) return null;
  return [h("dt", {}, label), h("dd", className, ...items)];
}

/** @param {string} text */
const line = (text) => h("div", {}, text);

/** @param {string} path */
const fileChip = (path) => h("a", { class: "chip", title: path, href: address("/files", { path }) }, baseName(path));

/** @param {string[]} paths */
function fileChips(paths) {
  const chips = paths.slice(0, LISTED_FILES).map(fileChip);
  return paths.length > LISTED_FILES ? [...chips, "and more"] : chips;
}

/** @param {CommandRun} run */
function commandLink({ command, ref, passed }) {
  const sign = passed ? h("span", "good", "✓ ") : h("span", "bad", "✗ ");
  return h("a", { class: "run", href: ref && pageOf(ref), title: command }, sign, command);
}

/** @param {CommandRun[]} runs */
function commandLinks(runs) {
  const passing = runs.filter((run) => run.passed).slice(0, LISTED_PASSING_COMMANDS);
  const failing = runs.filter((run) => !run.passed);
  return [...passing, ...failing].slice(0, LISTED_COMMANDS).map(commandLink);
}

/** @param {Digest} digest */
export function digestCard(digest) {
  const { summary, outcome } = digest.markup;
  const account = summary ?? outcome;
  const deliveries = [...digest.pull_requests, ...digest.commits];
  const rows = present(
    account && row(summary ? "Summary" : "Outcome", [prose(account)]),
    row("Left open", digest.open.slice(0, LISTED_OPEN_ITEMS).map(line), "lines"),
    row("Changed", fileChips(digest.files_changed), "chips"),
    row("Ran", commandLinks(digest.commands)),
    row("Delivered", deliveries.slice(0, LISTED_DELIVERIES).map(line), "lines"),
    digest.notice && row("Note", [digest.notice]),
  );
  return rows.length > 0 ? h("dl", "digest", rows) : null;
}
