// Form controls, and forms whose results follow them as they change.

/** @import { Child } from "./dom.js" */

import { get } from "./api.js";
import { h, put } from "./dom.js";
import { projectName } from "./format.js";
import { showError } from "./messages.js";
import { address } from "./navigation.js";

/** @typedef {{ value: string, label?: string }} Choice Without a label, the value is shown. */

const TYPING_PAUSE_MS = 80;
const MOST_PROJECT_CHOICES = 500;

export const ALL_PROJECTS = { value: "", label: "All projects" };
export const EVERY_KIND = { value: "", label: "Every kind" };

/**
 * @param {string[]} values
 * @returns {Choice[]}
 */
export const choicesOf = (values) => values.map((value) => ({ value }));

/**
 * The projects, busiest first.
 * @param {AbortSignal} signal
 * @returns {Promise<Choice[]>}
 */
export async function projectChoices(signal) {
  const { items: projects } = await get("projects", { limit: MOST_PROJECT_CHOICES }, signal);
  projects.sort((a, b) => b.sessions - a.sessions);
  return projects.map((project) => ({ value: project.key, label: projectName(project, projects) }));
}

/**
 * @param {string} name
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string | null} [chosen] It is added if it is not among the choices.
 */
export function select(name, label, choices, chosen) {
  const element = h("select", { name, "aria-label": label });
  const offered = [...choices];
  if (chosen && !choices.some((choice) => choice.value === chosen)) offered.push({ value: chosen });
  for (const choice of offered) {
    const attributes = { value: choice.value, selected: choice.value === chosen };
    element.append(h("option", attributes, choice.label ?? choice.value));
  }
  return element;
}

/**
 * @param {string} label
 * @param {{ name: string, value: string, checked: boolean }} attributes
 */
export function checkbox(label, attributes) {
  return h("label", "check", h("input", { type: "checkbox", ...attributes }), label);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string | null} value
 */
export function searchBox(name, label, value) {
  return h("input", {
    type: "search",
    class: "query",
    name,
    value,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
  });
}

/** @param {HTMLFormElement} form */
function filledFields(form) {
  /** @type {Record<string, string>} */
  const fields = {};
  for (const [name, value] of new FormData(form)) {
    if (value) fields[name] = String(value);
  }
  return fields;
}

/**
 * Draws `results` now and whenever the form changes, and keeps the form's state in the address.
 * Submitting the form opens the first result.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} results
 * @param {AbortSignal} leaving Fires when the reader leaves the page.
 * @param {(fields: Record<string, string>, signal: AbortSignal) => Promise<Child>} draw
 */
export function followForm(form, results, leaving, draw) {
  let latestDraw = new AbortController();
  let typingTimer = 0;

  async function redraw() {
    if (leaving.aborted) return;
    latestDraw.abort();
    latestDraw = new AbortController();
    const fields = filledFields(form);
    history.replaceState(history.state, "", address(location.pathname, fields));
    const signal = AbortSignal.any([leaving, latestDraw.signal]);
    try {
      const drawn = await draw(fields, signal);
      if (!signal.aborted) put(results, drawn);
    } catch (error) {
      showError(results, error);
    }
  }

  form.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = window.setTimeout(redraw, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    clearTimeout(typingTimer);
    await redraw();
    const firstRow = /** @type {HTMLElement | null} */ (results.querySelector("a.row"));
    firstRow?.click();
  });
  return redraw();
}
