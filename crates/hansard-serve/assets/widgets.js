// Buttons, labels and lists that several pages share.

/** @import { Child } from "./dom.js" */
/** @import { Page } from "./types.js" */

import { h, present } from "./dom.js";
import { emptyState, notice, toast, toastError } from "./messages.js";
import { agentTone } from "./tones.js";

/**
 * A button that ignores clicks until its work is done, and reports a failure.
 * @param {string} label
 * @param {(button: HTMLButtonElement) => unknown} work
 * @param {string} [className]
 */
export function actionButton(label, work, className) {
  const button = h("button", { type: "button", class: className }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work(button);
    } catch (error) {
      toastError(error);
    } finally {
      button.ariaBusy = null;
    }
  });
  return button;
}

/**
 * A link that looks like a button.
 * @param {string} label
 * @param {string} href
 */
export const linkButton = (label, href) => h("a", { class: "button", href }, label);

/** @param {string} text */
export async function copyToClipboard(text) {
  // Only a secure origin has a clipboard.
  if (!navigator.clipboard) {
    toast(`Copy this: \`${text}\``);
    return;
  }
  await navigator.clipboard.writeText(text);
  toast(`Copied \`${text}\``);
}

/**
 * An agent's name after a dot of its colour.
 * @param {string | null} name
 */
export const agentLabel = (name) => name && h("span", `agent ${agentTone(name)}`, name);

/**
 * A line of small print, such as who, where and when. Parts that are missing are left out.
 * @param {Child[]} parts
 */
export function byline(...parts) {
  const spans = present(...parts).map((part) => h("span", {}, part));
  return h("div", "facts", spans);
}

/**
 * A small heading within a list, such as the day of the rows below it.
 * @param {string} text
 */
export const subheading = (text) => h("h3", "day", text);

/**
 * A line that unfolds. Its body is filled when it is first opened.
 * @param {Child[]} summary
 * @param {(body: HTMLElement) => unknown} fillBody
 */
export function fold(summary, fillBody) {
  const body = h("div", "body");
  const element = h("details", "fold", h("summary", {}, ...summary), body);
  let isFilled = false;
  function open() {
    element.open = true;
    if (!isFilled) fillBody(body);
    isFilled = true;
  }
  element.addEventListener("toggle", () => {
    if (element.open) open();
  });
  return { element, open };
}

/**
 * A list with a button for its next page, and with the server's notice if it may not be whole.
 * Resolves to null if there is nothing to show, so that the caller can say what to do about it.
 * @template T
 * @param {(cursor: string | null) => Promise<Page<T>>} fetchPage
 * @param {(item: T) => Child} drawRow
 */
export async function pagedList(fetchPage, drawRow) {
  let page = await fetchPage(null);
  if (page.items.length === 0) {
    // What the caller would say of an empty list may not be true if there is a notice.
    return page.notice ? emptyState("Nothing found", page.notice) : null;
  }
  const rows = () => present(page.notice && notice(page.notice), ...page.items.map(drawRow));

  /** @param {HTMLElement} button */
  async function showMore(button) {
    page = await fetchPage(page.next);
    button.before(...rows());
    if (!page.next) button.remove();
  }

  return h("div", "rows", rows(), page.next && actionButton("Show more", showMore, "more"));
}
