// Tells the reader things: notices, empty lists, failures and toasts.

import { h, put, wrapEverySecond } from "./dom.js";

const TOAST_MS = 4000;

let toastTimer = 0;

/**
 * A message, with what is between backticks as code.
 * @param {string} message
 */
export const withCode = (message) => wrapEverySecond("code", message.split("`"));

/** @param {string} message */
export const notice = (message) => h("p", "notice", withCode(message));

/** @param {string} message */
export const badNotice = (message) => h("p", "notice bad", withCode(message));

/**
 * What stands in place of a list that has nothing in it.
 * @param {string} title
 * @param {string} advice What to do about it.
 */
export const emptyState = (title, advice) => h("div", "empty", h("h2", {}, title), h("p", {}, withCode(advice)));

/** @param {unknown} error */
const wasCancelled = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows an error in place of what an element holds, unless the work was only cancelled.
 * @param {Element} element
 * @param {unknown} error
 */
export function showError(element, error) {
  if (wasCancelled(error)) return;
  put(element, h("p", { class: "notice bad", role: "alert" }, withCode(messageOf(error))));
}

/**
 * Shows a message at the foot of the window for a few seconds.
 * @param {string} message
 */
export function toast(message) {
  const element = /** @type {HTMLElement} */ (document.getElementById("toast"));
  put(element, withCode(message));
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => put(element), TOAST_MS);
}

/**
 * Shows an error as a toast, unless the work was only cancelled.
 * @param {unknown} error
 */
export function toastError(error) {
  if (!wasCancelled(error)) toast(messageOf(error));
}
