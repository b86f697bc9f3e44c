// Plots, made of plain elements so that their text scales and reflows.

/** @import { Child } from "./dom.js" */
/** @import { Day } from "./types.js" */

import { address } from "./api.js";
import { h } from "./dom.js";
import { compact, count, timeText, tone } from "./format.js";

/**
 * @param {string} style
 * @param {"width" | "height"} side
 * @param {number} share
 */
function bar(style, side, share) {
  const element = h("span", `bar ${style}`);
  element.style[side] = `${100 * Math.min(1, share || 0)}%`;
  return element;
}

/**
 * Events by day, stacked by agent. Each day leads to its sessions.
 * @param {Day[]} days
 */
export function activity(days) {
  const total = (/** @type {Day} */ day) => Object.values(day.events).reduce((sum, events) => sum + events, 0);
  const most = Math.max(2, ...days.map(total));
  const unit = 10 ** Math.floor(Math.log10(most));
  const top = Math.ceil(most / unit) * unit;
  const name = (/** @type {Day} */ { day }) => timeText(`${day}T12:00`);
  const column = (/** @type {Day} */ day) => {
    const parts = Object.entries(day.events);
    const title = [name(day), ...parts.map(([agent, events]) => `${agent}: ${count(events, "event")}`)].join("\n");
    const href = parts.length > 0 && address("/", { since: day.day, until: day.day });
    return h(
      "a",
      { href, title, tabindex: -1 },
      parts.map(([agent, events]) => bar(tone(agent), "height", events / top)),
    );
  };
  const ticks = [0, days.length >> 1, days.length - 1].map((at) => h("span", {}, name(days[at])));
  return h(
    "figure",
    "activity",
    h(
      "div",
      "scale",
      [top, top / 2, 0].map((value) => h("span", {}, compact(value))),
    ),
    h("div", days.length > 120 ? "columns dense" : "columns", days.map(column)),
    h("figcaption", {}, ticks),
  );
}

/**
 * Labelled bars, against the largest unless each has its own limit.
 * @param {{ label: Child, value: number, text: string, style?: string, limit?: number }[]} rows
 */
export function bars(rows) {
  const most = Math.max(...rows.map((row) => row.value));
  const cells = rows.flatMap(({ label, value, text, style = "", limit = most }) => [
    h("span", "label", label),
    h("span", "track", bar(style, "width", value / limit)),
    h("span", "value", text),
  ]);
  return h("div", "bars", cells);
}
