// Numbers, times and names, as people read them.

import { h } from "./dom.js";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} number */
export const compact = (number) => short.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step > 1 ? 1 : 0)} ${["B", "kB", "MB", "GB"][step]}`;
}

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** @param {string} path */
export const lastPart = (path) => path.split("/").findLast(Boolean) ?? path;

/**
 * @param {string} text
 * @param {number} length
 */
export function clip(text, length) {
  const letters = [...text.slice(0, 2 * length + 2)];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

/**
 * Markdown without its commonest marks, for a preview.
 * @param {string} markdown
 */
export const unmarked = (markdown) => markdown.replace(/\*\*|`+|(?<!\S)#+ /g, "");

/**
 * A project's name, with its folder or remote if another has the same.
 * @param {{ name: string, key: string }} project
 * @param {{ name: string, key: string }[]} all
 */
export const projectName = ({ name, key }, all) =>
  all.some((other) => other.name === name && other.key !== key) ? `${name} · ${key}` : name;

/** @type {Record<"day" | "minute" | "clock", Intl.DateTimeFormat>} */
const STYLES = {
  day: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
  minute: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "short" }),
};

/**
 * @param {string} instant
 * @param {keyof typeof STYLES} style
 */
export const timeText = (instant, style = "day") => STYLES[style].format(new Date(instant));

/**
 * @param {string} instant
 * @param {keyof typeof STYLES} style
 */
export const time = (instant, style = "day") =>
  h("time", { datetime: instant, title: timeText(instant, "minute") }, timeText(instant, style));

const AGENTS = ["codex", "claude-code", "gemini", "cursor", "pi", "opencode", "hermes"];

/**
 * The class that gives an agent the same colour on every page.
 * @param {string} agent
 */
export const tone = (agent) => `tone-${AGENTS.includes(agent) ? AGENTS.indexOf(agent) : AGENTS.length}`;
