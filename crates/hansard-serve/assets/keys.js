// The keys that work on every page: `/` goes to the search box, and the arrows, `j` and `k` move through a list.

import { go } from "./navigation.js";

/** What the focus moves between: the search box, a list's rows and a session's prompts. */
const FOCUS_STOPS = ".query, a.row, .prompt header a";

/** @param {HTMLElement} element */
const takesTyping = (element) => element.matches("input, textarea, select");

/**
 * How many stops a key moves the focus forward, if it moves it.
 * @param {string} key
 * @param {HTMLElement} focused
 */
function focusStep(key, focused) {
  // Elsewhere the arrows keep their own job, which is to scroll.
  if (focused.matches(".query, a.row")) {
    if (key === "ArrowDown") return 1;
    if (key === "ArrowUp") return -1;
  }
  if (!takesTyping(focused)) {
    if (key === "j") return 1;
    if (key === "k") return -1;
  }
  return null;
}

/**
 * Moves the focus to a neighbouring stop. If it is on none, it goes to the first one in view.
 * @param {HTMLElement} focused
 * @param {number} step
 */
function moveFocus(focused, step) {
  const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(FOCUS_STOPS)]);
  if (stops.includes(focused)) stops[stops.indexOf(focused) + step]?.focus();
  else stops.find((stop) => stop.getBoundingClientRect().top > 0)?.focus();
}

function focusSearchBox() {
  const box = /** @type {HTMLElement | null} */ (document.querySelector(".query"));
  if (box) box.focus();
  else go("/");
}

/** @param {KeyboardEvent} event */
export function handleKey(event) {
  if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing) return;
  const focused = /** @type {HTMLElement} */ (event.target);
  if (event.key === "/" && !takesTyping(focused)) {
    focusSearchBox();
    event.preventDefault();
    return;
  }
  const step = focusStep(event.key, focused);
  if (step === null) return;
  moveFocus(focused, step);
  event.preventDefault();
}
