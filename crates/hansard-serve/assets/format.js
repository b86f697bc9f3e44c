// Writes numbers, times and names as people read them.

import { h } from "./dom.js";

const COMPACT_NUMBER = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
/** Each unit is a thousand of the one before. */
const SIZE_UNITS = [
  { name: "B", decimals: 0 },
  { name: "kB", decimals: 0 },
  { name: "MB", decimals: 1 },
  { name: "GB", decimals: 1 },
];
const TIME_STYLES = {
  day: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
  minute: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "short" }),
};

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * A number such as "1.2K".
 * @param {number} number
 */
export const compact = (number) => COMPACT_NUMBER.format(number);

/**
 * A number with its noun, such as "1 event" or "2 events".
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function byteSize(bytes) {
  const thousands = Math.floor(Math.log10(Math.max(bytes, 1)) / 3);
  const power = Math.min(SIZE_UNITS.length - 1, thousands);
  const unit = SIZE_UNITS[power];
  return `${(bytes / 1000 ** power).toFixed(unit.decimals)} ${unit.name}`;
}

/**
 * A name from the API, such as `tool_call`, with spaces between its words.
 * @param {string} name
 */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {string} path */
export const baseName = (path) => path.split("/").findLast(Boolean) ?? path;

/**
 * Cuts a text to at most this many characters, the last of which is then an ellipsis.
 * @param {string} text
 * @param {number} length
 */
export function clip(text, length) {
  // A character takes at most two UTF-16 units, so this much of a long text is enough to tell whether it fits.
  const characters = [...text.slice(0, 2 * (length + 1))];
  if (characters.length <= length) return text;
  return `${characters.slice(0, length - 1).join("")}…`;
}

/**
 * Markdown without its commonest marks, for a preview.
 * @param {string} markdown
 */
export const stripMarkdown = (markdown) => markdown.replace(/\*\*|`+|(?<!\S)#+ /g, "");

/**
 * A project's name, with its folder or remote if another project has the same name.
 * @param {{ name: string, key: string }} project
 * @param {{ name: string, key: string }[]} all
 */
export function projectName({ name, key }, all) {
  const isAmbiguous = all.some((other) => other.name === name && other.key !== key);
  return isAmbiguous ? `${name} · ${key}` : name;
}

/**
 * @param {string} instant
 * @param {keyof typeof TIME_STYLES} style
 */
export const timeText = (instant, style = "day") => TIME_STYLES[style].format(new Date(instant));

/**
 * A time as an element, whose tooltip has both the day and the minute.
 * @param {string} instant
 * @param {keyof typeof TIME_STYLES} style
 */
export function time(instant, style = "day") {
  return h("time", { datetime: instant, title: timeText(instant, "minute") }, timeText(instant, style));
}
