// The events of a conversation as elements.

/** @import { Event, Markup } from "./types.js" */

import { get, pageOf } from "./api.js";
import { h, put } from "./dom.js";
import { clip, size, time, tone, words } from "./format.js";
import { codeBlock, prose } from "./markup.js";
import { action } from "./widgets.js";

/** A longer diff starts folded. */
const OPEN_DIFF_LINES = 24;
/** A longer prompt or answer starts cut short. */
const TALL_TEXT = 2500;

/** @param {Event} event */
const endOf = (event) => event.offset + new TextEncoder().encode(event.text).length;

/**
 * A button for the text that a page leaves out, if there is any.
 * @param {Event} event
 * @returns {HTMLElement | false}
 */
function rest(event) {
  const offset = endOf(event);
  const load = async (/** @type {HTMLElement} */ button) => {
    const part = await get("events/{ref}", { ref: event.ref, offset });
    const more = h("div", {}, h("pre", {}, part.text), rest(part));
    button.replaceWith(more);
    more.dispatchEvent(new CustomEvent("grown", { bubbles: true }));
  };
  return offset < event.bytes && action(`Show the remaining ${size(event.bytes - offset)}`, load, "rest");
}

/**
 * A line that unfolds. What it holds is built when it is first opened.
 * @param {import("./dom.js").Child[]} summary
 * @param {(body: HTMLElement) => unknown} fill
 */
export function fold(summary, fill) {
  const body = h("div", "body");
  const element = h("details", "fold", h("summary", {}, ...summary), body);
  let isFilled = false;
  const open = () => {
    element.open = true;
    if (!isFilled) fill(body);
    isFilled = true;
  };
  element.addEventListener("toggle", () => element.open && open());
  return { element, open };
}

/** @param {string} text */
const gist = (text) => h("span", "gist", clip(text.trimStart().slice(0, 400).replace(/\s+/g, " "), 200));

/** @param {Event} event */
function verdict({ details, bytes }) {
  const failure = details.exit ? `exit ${details.exit}` : details.failed && "failed";
  return h("span", failure ? "verdict bad" : "verdict", failure || size(bytes));
}

/** @param {Markup[]} diff */
function tally([block]) {
  const text = typeof block === "string" ? block : block.children.join("");
  const [added, removed] = [/^\+/gm, /^-/gm].map((start) => text.match(start)?.length ?? 0);
  return h("span", "verdict", h("span", "good", `+${added}`), " ", h("span", "bad", `−${removed}`));
}

/** @param {Event} event */
const output = (event) => [h("pre", "output", event.text.trim() ? event.text : "No output."), rest(event)];

/**
 * @param {Event} call
 * @param {Event | undefined} result
 * @param {Markup[] | undefined} diff
 */
function tool(call, result, diff) {
  const { tool: name = "tool", command, reads = [], writes = [] } = call.details;
  const path = [...writes, ...reads][0];
  const isBare = command && !command.endsWith("…") && call.text.length < command.length + 250;
  const input = () => {
    if (diff) return prose(diff, path?.split(".").pop());
    return isBare ? codeBlock(command, "sh") : codeBlock(call.text, name === "exec" ? "js" : "");
  };
  const about = path ? path.split("/").slice(-3).join("/") : (command ?? call.text);
  const line = fold(
    [h("b", {}, name), gist(about), diff && !result?.details.failed ? tally(diff) : result && verdict(result)],
    (body) =>
      put(
        body,
        input(),
        rest(call),
        result && (!diff || result.details.failed || location.pathname.endsWith(result.ref)) && output(result),
      ),
  );
  if (diff && call.text.split("\n", OPEN_DIFF_LINES + 1).length <= OPEN_DIFF_LINES) line.open();
  return line;
}

/**
 * @param {Event} event
 * @param {Markup[]} markup
 * @param {string} agent
 */
function speech(event, markup, agent) {
  const speaker = { prompt: "Prompt", answer: agent }[event.kind] ?? words(event.kind);
  const text = h("div", "text", prose(markup), rest(event));
  const heading = h("header", {}, h("b", {}, speaker), h("a", { href: pageOf(event.ref) }, time(event.time, "clock")));
  const element = h("article", `speech ${event.kind} ${tone(agent)}`, heading, text);
  const open = () => {
    text.classList.remove("tall");
    button.remove();
  };
  const button = action("Show all", open, "quiet");
  if (event.text.length > (event.kind === "answer" ? 4 : 1) * TALL_TEXT) {
    text.classList.add("tall");
    element.append(button);
  }
  return { element, open };
}

/**
 * One element for each event, except that a result goes with its call.
 * @param {import("./types.js").Conversation} page
 * @returns {{ element: HTMLElement, open: () => void, refs: string[], time: string }[]}
 */
export function drawEvents({ events, markup, session }) {
  // A ref is the start of the id by which a result names its call.
  const results = new Map(
    events.filter((event) => event.details.call).map((event) => [`e-${event.details.call?.slice(0, 14)}`, event]),
  );
  const paired = new Set(events.map((event) => results.get(event.ref)));
  /** @param {Event} event */
  const draw = (event) => {
    const tree = markup[event.ref];
    if (event.kind === "tool_call") return tool(event, results.get(event.ref), tree);
    if (event.kind === "tool_result")
      return fold([h("b", {}, "Result"), gist(event.text), verdict(event)], (body) => put(body, output(event)));
    if (event.kind === "thought" || event.kind === "summary")
      return fold([h("i", {}, event.kind === "thought" ? "Thinking" : "Summary"), gist(event.text)], (body) =>
        put(body, prose(tree ?? []), rest(event)),
      );
    return speech(event, tree ?? [], session.agent);
  };
  return events
    .filter((event) => !paired.has(event))
    .map((event) => ({ ...draw(event), refs: [event.ref, results.get(event.ref)?.ref ?? ""], time: event.time }));
}
