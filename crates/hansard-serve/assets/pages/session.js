// A session as a conversation. It opens at the event that the address names, or else at one end.

/** @import { Entry } from "../session/events.js" */
/** @import { Session, Token, Visit } from "../types.js" */

import { get } from "../api.js";
import { h, markWords, put } from "../dom.js";
import { forgetButton } from "../forget.js";
import { compact, count, time } from "../format.js";
import { messageOf } from "../messages.js";
import { address, pageOf, wordsToMark } from "../navigation.js";
import { digestCard } from "../session/digest.js";
import { TEXT_GROWN } from "../session/events.js";
import { Thread } from "../session/thread.js";
import { actionButton, agentLabel, byline, copyToClipboard, linkButton } from "../widgets.js";

/** @param {Session} session */
function sessionByline(session) {
  const { input, cached, output } = session.tokens;
  const tokens = input + cached + output;
  return byline(
    agentLabel(session.agent),
    session.project,
    session.branch,
    session.model,
    session.author,
    time(session.started, "minute"),
    count(session.events, "event"),
    tokens > 0 && `${compact(tokens)} tokens`,
  );
}

/** @param {string} ref */
async function copyResumeCommand(ref) {
  const command = await get("sessions/{ref}/resume", { ref });
  await copyToClipboard(command);
}

/**
 * @param {Session} session
 * @param {Token} token
 */
function sessionHeader(session, token) {
  const { ref } = session;
  const actions = h(
    "div",
    "actions",
    actionButton("Copy ref", () => copyToClipboard(ref)),
    actionButton("Copy resume command", () => copyResumeCommand(ref)),
    linkButton("Search within", address("/", { session: ref })),
    !token.limited && linkButton("Graph", address("/graph", { node: ref })),
    token.writes && !token.limited && forgetButton(ref, "/"),
  );
  return h("header", "heading", h("h1", {}, session.title || "Untitled"), sessionByline(session), actions);
}

/**
 * @param {Session} session
 * @param {boolean} isSubagent Whether the page shows a subagent's thread.
 */
function jumpLinks(session, isSubagent) {
  return h(
    "nav",
    { class: "jumps", "aria-label": "Within the session" },
    h("span", "gist", isSubagent && h("b", {}, "Subagent of "), session.title),
    h("a", { href: pageOf(session.ref) }, isSubagent ? "Main conversation" : "Start"),
    h("a", { href: pageOf(session.ref, { end: true }) }, "Latest"),
  );
}

/**
 * The digest needs the graph. While that is being rebuilt the request fails, and the conversation is shown anyway.
 * @param {string} ref
 * @param {AbortSignal} signal
 */
async function loadDigest(ref, signal) {
  try {
    return digestCard(await get("sessions/{ref}/digest", { ref }, signal));
  } catch (error) {
    return h("p", "notice", messageOf(error));
  }
}

/**
 * Marks the words in an entry and scrolls to the first, or else to the entry. Returns whether any was found.
 * @param {HTMLElement} element
 * @param {string[]} words
 */
function scrollToWords(element, words) {
  markWords(element.querySelector(".body, .text") ?? element, words);
  const mark = element.querySelector("mark");
  if (mark) {
    mark.scrollIntoView({ block: "center" });
    return true;
  }
  const isShort = element.offsetHeight < innerHeight / 2;
  element.scrollIntoView({ block: isShort ? "center" : "start" });
  return false;
}

/**
 * Opens the hit, marks the words that matched, and scrolls to the first.
 * @param {Entry} hit
 * @param {URL} url
 */
function revealHit({ element, open }, url) {
  open();
  element.classList.add("hit");
  const words = wordsToMark(url);
  const isFound = scrollToWords(element, words);
  if (isFound || !url.searchParams.has("at")) return;
  // The passage can lie in the part of a long text that is not loaded yet.
  element.addEventListener(TEXT_GROWN, () => scrollToWords(element, words), { once: true });
  const restButtons = /** @type {HTMLElement[]} */ ([...element.querySelectorAll(".rest")]);
  restButtons.at(-1)?.click();
}

/** @param {Visit} visit */
export async function sessionPage({ main, url, ref, signal, token }) {
  const opensAtEnd = url.searchParams.has("end");
  const [page, subagents, digest] = await Promise.all([
    get("sessions/{ref}/events", { ref, end: opensAtEnd }, signal),
    get("sessions/{ref}/subagents", { ref }, signal),
    loadDigest(ref, signal),
  ]);
  signal.throwIfAborted();
  const { session } = page;
  const isSubagent = subagents.some((subagent) => subagent.thread === page.thread);
  const thread = new Thread(page, isSubagent ? [] : subagents, signal);
  document.title = `${session.title} · Hansard`;
  put(main, sessionHeader(session, token), digest, jumpLinks(session, isSubagent), thread.element);

  const hit = thread.initialEntries.find((entry) => entry.refs.includes(ref));
  if (hit) revealHit(hit, url);
  else scrollTo(0, opensAtEnd ? document.body.scrollHeight : 0);
  thread.follow();
}
