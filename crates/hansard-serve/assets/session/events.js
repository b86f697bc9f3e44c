// Draws the events of a conversation.

/** @import { Conversation, Markup, SessionEvent } from "../types.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { byteSize, clip, spaced, time } from "../format.js";
import { codeBlock } from "../highlight.js";
import { prose } from "../markup.js";
import { pageOf } from "../navigation.js";
import { agentTone } from "../tones.js";
import { actionButton, fold } from "../widgets.js";

/**
 * One item of a thread.
 * @typedef {object} Entry
 * @property {HTMLElement} element
 * @property {() => void} open Unfolds it, or shows all of a text that starts cut short.
 * @property {string[]} refs The events that it shows.
 * @property {string} time
 */

/** The DOM event that bubbles up when more of a text has been loaded. */
export const TEXT_GROWN = "grown";

/** A longer diff starts folded. */
const OPEN_DIFF_LINES = 24;
/** A longer prompt starts cut short. */
const TALL_PROMPT_LENGTH = 2500;
/** A longer answer starts cut short. */
const TALL_ANSWER_LENGTH = 10_000;
const GIST_LENGTH = 200;
/** A folded call shows this many of the last parts of its file's path. */
const GIST_PATH_PARTS = 3;
/** A call that is longer than its command by this much has other arguments that are worth showing. */
const OTHER_ARGUMENTS_LENGTH = 250;
/** An event's ref has this many digits of its id. */
const REF_DIGITS = 14;

/**
 * A button that loads the text that the server left out of a long event, if there is any.
 * @param {SessionEvent} event
 * @returns {HTMLElement | null}
 */
function restButton(event) {
  const offset = event.offset + new TextEncoder().encode(event.text).length;
  if (offset >= event.bytes) return null;

  /** @param {HTMLElement} button */
  async function loadRest(button) {
    const part = await get("events/{ref}", { ref: event.ref, offset });
    const more = h("div", {}, h("pre", {}, part.text), restButton(part));
    button.replaceWith(more);
    more.dispatchEvent(new CustomEvent(TEXT_GROWN, { bubbles: true }));
  }

  return actionButton(`Show the remaining ${byteSize(event.bytes - offset)}`, loadRest, "rest");
}

/**
 * The start of a text, on one line.
 * @param {string} text
 */
function gist(text) {
  const start = text.trimStart().slice(0, 2 * GIST_LENGTH);
  return h("span", "gist", clip(start.replace(/\s+/g, " "), GIST_LENGTH));
}

/**
 * How a tool failed, or else the size of its output.
 * @param {SessionEvent} result
 */
function verdict({ details, bytes }) {
  if (details.exit) return h("span", "verdict bad", `exit ${details.exit}`);
  if (details.failed) return h("span", "verdict bad", "failed");
  return h("span", "verdict", byteSize(bytes));
}

/**
 * The numbers of lines that a diff adds and removes.
 * @param {Markup[]} diff
 */
function changedLines([block]) {
  const text = typeof block === "string" ? block : block.children.join("");
  const added = text.match(/^\+/gm)?.length ?? 0;
  const removed = text.match(/^-/gm)?.length ?? 0;
  return h("span", "verdict", h("span", "good", `+${added}`), " ", h("span", "bad", `−${removed}`));
}

/** @param {SessionEvent} result */
function toolOutput(result) {
  const text = result.text.trim() ? result.text : "No output.";
  return [h("pre", "output", text), restButton(result)];
}

/**
 * The first file that a call writes, or else the first that it reads.
 * @param {SessionEvent} call
 * @returns {string | undefined}
 */
const fileOf = ({ details }) => details.writes?.[0] ?? details.reads?.[0];

/**
 * What a call is about: its file, its command or all of its arguments.
 * @param {SessionEvent} call
 */
function subjectOf(call) {
  const path = fileOf(call);
  if (path) return path.split("/").slice(-GIST_PATH_PARTS).join("/");
  return call.details.command ?? call.text;
}

/**
 * @param {SessionEvent} call
 * @param {Markup[] | undefined} diff
 */
function toolInput(call, diff) {
  if (diff) {
    const extension = fileOf(call)?.split(".").pop();
    return prose(diff, extension);
  }
  const { tool, command } = call.details;
  const hasWholeCommand = command && !command.endsWith("…");
  if (hasWholeCommand && call.text.length < command.length + OTHER_ARGUMENTS_LENGTH) return codeBlock(command, "sh");
  return codeBlock(call.text, tool === "exec" ? "js" : "");
}

/**
 * @param {SessionEvent} call
 * @param {SessionEvent | undefined} result
 * @param {Markup[] | undefined} diff
 */
function drawToolCall(call, result, diff) {
  const isAppliedEdit = diff && !result?.details.failed;

  /** @param {HTMLElement} body */
  function fillBody(body) {
    // The result of an edit that worked adds nothing to its diff, so it shows only if the address leads to it.
    const showsResult = result && (!isAppliedEdit || location.pathname.endsWith(result.ref));
    put(body, toolInput(call, diff), restButton(call), showsResult && toolOutput(result));
  }

  const outcome = isAppliedEdit ? changedLines(diff) : result && verdict(result);
  const line = fold([h("b", {}, call.details.tool ?? "tool"), gist(subjectOf(call)), outcome], fillBody);
  if (diff && call.text.split("\n", OPEN_DIFF_LINES + 1).length <= OPEN_DIFF_LINES) line.open();
  return line;
}

/**
 * Draws a result whose call is not on the same page.
 * @param {SessionEvent} result
 */
function drawLoneResult(result) {
  return fold([h("b", {}, "Result"), gist(result.text), verdict(result)], (body) => put(body, toolOutput(result)));
}

/**
 * @param {string} label
 * @param {SessionEvent} event
 * @param {Markup[]} markup
 */
function drawFoldedProse(label, event, markup = []) {
  return fold([h("i", {}, label), gist(event.text)], (body) => put(body, prose(markup), restButton(event)));
}

/**
 * @param {SessionEvent} event
 * @param {string} agent
 */
function speakerOf({ kind }, agent) {
  if (kind === "prompt") return "Prompt";
  if (kind === "answer") return agent;
  return spaced(kind);
}

/**
 * Draws a prompt, an answer or another text that is shown unfolded.
 * @param {SessionEvent} event
 * @param {string} agent
 * @param {Markup[]} markup
 */
function drawSpeech(event, agent, markup = []) {
  const link = h("a", { href: pageOf(event.ref) }, time(event.time, "clock"));
  const header = h("header", {}, h("b", {}, speakerOf(event, agent)), link);
  const text = h("div", "text", prose(markup), restButton(event));
  const element = h("article", `speech ${event.kind} ${agentTone(agent)}`, header, text);
  const showAllButton = actionButton("Show all", open, "quiet");

  function open() {
    text.classList.remove("tall");
    showAllButton.remove();
  }

  const tallLength = event.kind === "answer" ? TALL_ANSWER_LENGTH : TALL_PROMPT_LENGTH;
  if (event.text.length > tallLength) {
    text.classList.add("tall");
    element.append(showAllButton);
  }
  return { element, open };
}

/**
 * @param {SessionEvent} event
 * @param {SessionEvent | undefined} result For a tool call.
 * @param {Conversation} page
 */
function drawEvent(event, result, page) {
  const markup = page.markup[event.ref];
  switch (event.kind) {
    case "tool_call":
      return drawToolCall(event, result, markup);
    case "tool_result":
      return drawLoneResult(event);
    case "thought":
      return drawFoldedProse("Thinking", event, markup);
    case "summary":
      return drawFoldedProse("Summary", event, markup);
    default:
      return drawSpeech(event, page.session.agent, markup);
  }
}

/**
 * The tool results among these events, each under the ref of its call.
 * @param {SessionEvent[]} events
 */
function resultsByCall(events) {
  /** @type {Map<string, SessionEvent>} */
  const results = new Map();
  for (const event of events) {
    const callId = event.details.call;
    if (callId) results.set(`e-${callId.slice(0, REF_DIGITS)}`, event);
  }
  return results;
}

/**
 * One entry for each event, except that a result goes with its call.
 * @param {Conversation} page
 */
export function drawEvents(page) {
  const results = resultsByCall(page.events);
  const shownWithCall = new Set(page.events.map((event) => results.get(event.ref)));
  /** @type {Entry[]} */
  const entries = [];
  for (const event of page.events) {
    if (shownWithCall.has(event)) continue;
    const result = results.get(event.ref);
    const refs = result ? [event.ref, result.ref] : [event.ref];
    entries.push({ ...drawEvent(event, result, page), refs, time: event.time });
  }
  return entries;
}
