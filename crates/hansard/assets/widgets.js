// Parts that several pages share.

/** @import { Child } from "./dom.js" */
/** @import { Page } from "./types.js" */

import { get, go, send } from "./api.js";
import { h, present, put } from "./dom.js";
import { count, projectName, tone } from "./format.js";

const TYPING_PAUSE_MS = 80;
const TOAST_MS = 4000;

/**
 * A message, with what is between backticks as code.
 * @param {string} message
 */
export const advice = (message) => message.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

/**
 * @param {string} title
 * @param {string} next What to do about it.
 */
export const empty = (title, next) => h("div", "empty", h("h2", {}, title), h("p", {}, advice(next)));

/** @param {unknown} error */
const wasCancelled = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows an error in an element, unless the work was only cancelled.
 * @param {Element} place
 */
export const failIn = (place) => (/** @type {unknown} */ error) => {
  if (!wasCancelled(error)) put(place, h("p", { class: "notice bad", role: "alert" }, advice(messageOf(error))));
};

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const place = /** @type {HTMLElement} */ (document.getElementById("toast"));
  put(place, advice(message));
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => put(place), TOAST_MS);
}

/**
 * A button that ignores clicks until its work is done, and reports a failure.
 * @param {string} label
 * @param {(button: HTMLButtonElement) => unknown} work
 * @param {string} [style]
 */
export function action(label, work, style) {
  const button = h("button", { type: "button", class: style }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work(button);
    } catch (error) {
      if (!wasCancelled(error)) toast(messageOf(error));
    } finally {
      button.ariaBusy = null;
    }
  });
  return button;
}

/** @param {string} text */
export async function copy(text) {
  // Only a secure origin has a clipboard.
  await navigator.clipboard?.writeText(text);
  toast(`${navigator.clipboard ? "Copied" : "Copy this:"} \`${text}\``);
}

/** @param {string | null} name */
export const agent = (name) => name && h("span", `agent ${tone(name)}`, name);

/**
 * A line of small facts. Those that are missing are left out.
 * @param {Child[]} parts
 */
export const facts = (...parts) =>
  h(
    "div",
    "facts",
    present(...parts).map((part) => h("span", {}, part)),
  );

/**
 * @param {string} name
 * @param {string} label
 * @param {string[][]} choices Each a value and its label.
 * @param {string | null} [chosen] It is added if it is not among them.
 */
export function select(name, label, choices, chosen) {
  const all = chosen && !choices.some(([value]) => value === chosen) ? [...choices, [chosen]] : choices;
  const options = all.map(([value, text]) => h("option", { value, selected: value === chosen }, text ?? value));
  return h("select", { name, "aria-label": label }, options);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string | null} value
 */
export const searchBox = (name, label, value) =>
  h("input", {
    type: "search",
    class: "query",
    name,
    value,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
  });

/**
 * The busiest projects, as choices.
 * @param {AbortSignal} signal
 */
export async function projectChoices(signal) {
  const { items } = await get("projects", { limit: 500 }, signal);
  return items.sort((a, b) => b.sessions - a.sessions).map((project) => [project.key, projectName(project, items)]);
}

/**
 * Redraws `place` whenever the form changes, and keeps the form's state in the address.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} place
 * @param {AbortSignal} leaving
 * @param {(fields: Record<string, string>, signal: AbortSignal) => Promise<Child>} draw
 */
export function live(form, place, leaving, draw) {
  let latest = new AbortController();
  let timer = 0;
  const run = async () => {
    if (leaving.aborted) return;
    latest.abort();
    latest = new AbortController();
    const given = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
    history.replaceState(
      history.state,
      "",
      `${location.pathname}${given.length ? "?" : ""}${new URLSearchParams(given)}`,
    );
    const signal = AbortSignal.any([leaving, latest.signal]);
    await draw(Object.fromEntries(given), signal).then((drawn) => signal.aborted || put(place, drawn), failIn(place));
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(run, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    clearTimeout(timer);
    await run();
    /** @type {HTMLElement | null} */ (place.querySelector("a.row"))?.click();
  });
  return run();
}

/**
 * A list with a button for its next page, and with the reason if it may not be whole.
 * @template T
 * @param {(cursor: string | null) => Promise<Page<T>>} fetchPage
 * @param {(item: T) => Child} draw
 * @param {Node} none What to show if it is empty.
 */
export async function paged(fetchPage, draw, none) {
  let page = await fetchPage(null);
  const rows = () => present(page.notice && h("p", "notice", advice(page.notice)), ...page.items.map(draw));
  const list = h("div", "rows", rows());
  const extend = async (/** @type {HTMLElement} */ button) => {
    page = await fetchPage(page.next);
    button.before(...rows());
    if (!page.next) button.remove();
  };
  if (page.next) list.append(action("Show more", extend, "more"));
  return page.items.length || page.notice ? list : none;
}

/**
 * A button that says what would go, asks, and forgets.
 * @param {string} ref
 * @param {string} then The page to go to afterwards.
 */
export function forgetButton(ref, then) {
  const ask = async () => {
    const { events, notes, facts } = await send("POST forget/preview", { ref });
    const parts = present(
      events > 0 && count(events, "event"),
      notes > 0 && count(notes, "note"),
      facts > 0 && count(facts, "fact"),
    );
    const forget = async () => {
      await send("POST forget", { ref });
      dialog.close();
      toast("Forgotten.");
      go(then);
    };
    /** @type {HTMLDialogElement} */
    const dialog = h(
      "dialog",
      { close: () => dialog.remove() },
      h("h2", {}, "Forget this for good?"),
      h("p", {}, `This removes ${parts.join(", ")} from the record and its indexes. It cannot be undone.`),
      h(
        "div",
        "actions",
        action("Keep it", () => dialog.close()),
        action("Forget for good", forget, "danger"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  };
  return action("Forget…", ask);
}
