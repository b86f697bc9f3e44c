// The parts that the overview's cards are made of.

/** @import { Child } from "../dom.js" */

import { h, put } from "../dom.js";
import { showError, withCode } from "../messages.js";

/**
 * A card that fills when its content arrives. If that fails, the other cards are still shown.
 * @param {string} title
 * @param {Child | Promise<Child>} content
 * @param {string} [className]
 */
export function card(title, content, className = "") {
  const body = h("div");
  Promise.resolve(content)
    .then((drawn) => put(body, drawn))
    .catch((error) => showError(body, error));
  return h("section", `card ${className}`, h("h2", {}, title), body);
}

/** @param {string} text */
export const footnote = (text) => h("p", "aside", withCode(text));

/**
 * @param {"th" | "td"} cellTag
 * @param {Child[]} contents
 */
function tableRow(cellTag, contents) {
  const cells = contents.map((content) => h(cellTag, {}, content));
  return h("tr", {}, cells);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const body = rows.map((cells) => tableRow("td", cells));
  return h("table", {}, tableRow("th", headings), body);
}
