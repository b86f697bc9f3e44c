// Plots, made of plain elements so that their text scales and reflows.

/** @import { Child } from "./dom.js" */
/** @import { Day } from "./types.js" */

import { h } from "./dom.js";
import { compact, count, sum, timeText } from "./format.js";
import { address } from "./navigation.js";
import { agentTone } from "./tones.js";

/** @typedef {{ label: Child, value: number, text: string, tone?: string, limit?: number }} BarRow */

/** With more days than this, the columns have no gaps between them. */
const MOST_SPACED_DAYS = 120;
/** A scale reaches at least this far, so that the label at its middle is not below one event. */
const LOWEST_SCALE_TOP = 2;

/**
 * @param {string} tone
 * @param {"width" | "height"} side
 * @param {number} share How much of that side it fills, from 0 to 1.
 */
function bar(tone, side, share) {
  const element = h("span", `bar ${tone}`);
  element.style[side] = `${100 * Math.min(1, share || 0)}%`;
  return element;
}

/**
 * The busiest day's events, rounded up to one significant digit.
 * @param {Day[]} days
 */
function scaleTop(days) {
  const totals = days.map((day) => sum(Object.values(day.events)));
  const most = Math.max(LOWEST_SCALE_TOP, ...totals);
  const unit = 10 ** Math.floor(Math.log10(most));
  return Math.ceil(most / unit) * unit;
}

/**
 * A date without a time would be read as midnight in UTC, which is the day before in much of the world.
 * @param {Day} day
 */
const dayName = ({ day }) => timeText(`${day}T12:00`);

/**
 * @param {Day} day
 * @param {number} top The number of events that fills a column.
 */
function dayColumn(day, top) {
  const byAgent = Object.entries(day.events);
  const counts = byAgent.map(([agent, events]) => `${agent}: ${count(events, "event")}`);
  const title = [dayName(day), ...counts].join("\n");
  const href = byAgent.length > 0 && address("/", { since: day.day, until: day.day });
  const bars = byAgent.map(([agent, events]) => bar(agentTone(agent), "height", events / top));
  return h("a", { href, title, tabindex: -1 }, bars);
}

/**
 * Events by day, stacked by agent. Each day leads to its sessions.
 * @param {Day[]} days
 */
export function activityChart(days) {
  const top = scaleTop(days);
  const scale = [top, top / 2, 0].map((value) => h("span", {}, compact(value)));
  const columns = days.map((day) => dayColumn(day, top));
  const namedDays = [days[0], days[Math.floor(days.length / 2)], days[days.length - 1]];
  const ticks = namedDays.map((day) => h("span", {}, dayName(day)));
  return h(
    "figure",
    "activity",
    h("div", "scale", scale),
    h("div", days.length > MOST_SPACED_DAYS ? "columns dense" : "columns", columns),
    h("figcaption", {}, ticks),
  );
}

/**
 * Labelled bars. Each is measured against its own limit, or without one against the largest value.
 * @param {BarRow[]} rows
 */
export function barChart(rows) {
  const most = Math.max(...rows.map((row) => row.value));
  const cells = rows.flatMap(({ label, value, text, tone = "", limit = most }) => [
    h("span", "label", label),
    h("span", "track", bar(tone, "width", value / limit)),
    h("span", "value", text),
  ]);
  return h("div", "bars", cells);
}
